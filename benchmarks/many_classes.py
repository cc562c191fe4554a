"""Time and memory of `train` and `classify` with 2,000 classes, on titles with made-up labels."""

import csv
import random

from harness import arguments, columns, command, show

CLASSES = 2000

if __name__ == "__main__":
    parser = arguments(__doc__, ["news-titles"])
    parser.add_argument("--rows", nargs="+", type=int, default=[10_000, 100_000])
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    (titles,), rng = columns(args.data / args.sets[0] / "train.csv", "text"), random.Random(0)
    for size in args.rows:
        table, model = args.work / f"classes-{size}.csv", args.work / f"classes-{size}"
        with table.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["text", "label"])
            # A class is a title, of which each of its rows holds a few characters.
            for number in (row % CLASSES for row in range(size)):
                own = "".join(rng.sample(titles[number], min(8, len(titles[number]))))
                writer.writerow(
                    [own + rng.choice(titles)[:8] + rng.choice(titles)[-8:], f"c{number}"]
                )
        show(f"train, {size:,} rows", **command("train", table, "-o", model, "--fresh"))
        show("classify them", **command("classify", model, table, "-o", args.work / "classes.csv"))
