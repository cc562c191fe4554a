"""A sentence encoder used as it is, which needs the `encoder` extra and no torch."""

from collections.abc import Sequence
from pathlib import Path

from gongdan.encoder.runtime import ServedEncoder
from gongdan.encoder.source import TO_RETRIEVE, DownloadProgress, find_encoder

_SAMPLES = 200
# Model-written. Quantisation is checked on these too, when a desk has hardly any texts yet.
_STAND_INS = (
    "家里突然停电了，请尽快派人来看看",
    "这个月的账单比上个月多了80元",
    "忘记密码怎么办",
    "3号泵轴承温度过高，报警代码E07",
    "楼下工地夜间施工，噪音扰民",
    "请问办理居住证需要哪些材料？",
    "快递三天没有更新，我要退货",
    "水稻叶子发黄是什么原因",
)


def sentence_encoder(
    encoder: str | Path | None = None,
    sample_texts: Sequence[str] = (),
    progress: DownloadProgress | None = None,
) -> ServedEncoder:
    """A pretrained encoder, ready to give vectors and to be saved with a model.

    `encoder` is a folder or a hub name, by default the multilingual MiniLM. `sample_texts` are
    texts like those that it will read; the 8-bit model is fitted and checked on a few of them.
    `progress` is told the bytes done and the bytes in all, if there is a download.

    >>> vectors = sentence_encoder().vectors(["空调不制冷", "冷气坏了"])  # doctest: +SKIP
    >>> cosine = vectors[0] @ vectors[1]  # doctest: +SKIP
    """
    folder = find_encoder(encoder or TO_RETRIEVE, progress)
    from gongdan.encoder.checkpoint import Checkpoint
    from gongdan.encoder.export import export

    checkpoint = Checkpoint.read(folder)
    return export(checkpoint.arrays(), checkpoint.tokens.windows(spread_sample(sample_texts))[0])[0]


def spread_sample(texts: Sequence[str]) -> list[str]:
    """Distinct texts from all through `texts`, and enough of them to check an export on."""
    sample = list(dict.fromkeys(texts[:: len(texts) // _SAMPLES + 1]))
    return [*sample, *_STAND_INS[len(sample) :]]
