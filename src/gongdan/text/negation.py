"""The one list of the characters that negate."""

import re

# Saved classifiers and word vectors depend on these.
NEGATIONS = "不没无未非别"

# In folded text. The first two branches consume words that only look like negations.
NEGATION = re.compile(
    r"不[错仅但过管论久少锈然同停断]|差不多|无[线论锡功人]|未来|非[常洲]|[淹埋沉]没"
    r"|[区特识级类分性个差告鉴辨]别|别[人的墅处]"
    rf"|([{NEGATIONS}勿][能会]?)"
)
