"""The encoder that turns a text into a vector, tuned on labelled pairs when there are some."""

from collections.abc import Sequence

from gongdan.encoder.runtime import ServedEncoder
from gongdan.encoder.sentences import sentence_encoder, spread_sample
from gongdan.encoder.source import TO_RETRIEVE, DownloadProgress, encoder_folder
from gongdan.learning.training_options import Options
from gongdan.match.pairs import Pairs

_FEWEST_SAME_PAIRS = 50


def retrieval_encoder(
    texts: Sequence[str],
    pairs: Pairs | None,
    options: Options,
    progress: DownloadProgress | None = None,
) -> ServedEncoder:
    """The encoder for a base of `texts`. Only tuning it, on enough `pairs`, needs torch."""
    if not pairs or pairs.same.sum() < _FEWEST_SAME_PAIRS:
        return sentence_encoder(options.encoder, texts, progress)
    folder = encoder_folder(options.encoder or TO_RETRIEVE, progress)
    from gongdan.cases.accurate.pair_tuning import tune_on_pairs
    from gongdan.encoder.loop import seeded
    from gongdan.encoder.pretrained import Encoder

    with seeded(options.seed):
        encoder = Encoder(folder)
        tune_on_pairs(encoder, pairs, options)
    return encoder.export(encoder.tokens.windows(spread_sample(texts))[0])[0]
