"""Making a title out of tickets' own clauses."""

import re

Scored = list[tuple[str, float]]  # a ticket's clauses, each with how much the others share of it

_LONGEST, _SHORTEST = 34, 4
_WORTH_ADDING = 0.25  # of the best clause's score
# Punctuation, the number of an item in a list, and the headings of a fault report.
_BREAK = re.compile(
    r"[，,。;；！!？?：:\n\r\t①-⑳]|[(（]\d\d?[)）]|(?<![\da-zA-Z.])\d[、)）]"
    r"|故障(?:现象|描述|原因|分析|排除)|(?:原因|简要)分析|(?:处理|解决)(?:方法|措施|原则)"
)
_PLEA = re.compile("请(?!问)|[恳烦]请|恳求|现?希望|现?要求|望|麻烦|谢谢|联系|电话|手机")
_OPENING = re.compile(
    r"^(?:\d\d?\.(?!\d)|[\s、~～.]|(?:客户|用户|市民|群众|网友|来电人|诉求人|\*{1,3}(?:先生|女士)?)"
    r"(?:来电|致电)?(?:反映|反馈|咨询|表示|投诉|称)|来电反映|投诉|举报|反映|关于|请问|询问|[你您]好"
    r"|亲(?![戚人属自子])|再次|我觉得|所以|但是|而且|因为|或者)+"
)
_CLOSING = re.compile(r"(?:的(?:问题|投诉|反映|情况)|[\s~～.…啊呀呢]{1,9})$")
_DOOR = re.compile(r"[\d*]{1,4}(?:号楼|[栋幢]|单元|室)(?:\*{3}(?![*室]))?")


def clauses_of(text: str) -> list[str]:
    """A text's clauses, without greetings, door numbers and closing pleas. Never empty."""
    found = [clause for part in _BREAK.split(text) if (clause := part.strip()[:200])]
    bare = (_CLOSING.sub("", _DOOR.sub("", _OPENING.sub("", clause))) for clause in found)
    kept = [clause for clause in bare if sum(map(str.isalnum, clause)) > 1]
    said = kept[:1] + [clause for clause in kept[1:] if not _PLEA.match(clause)]
    return (said if len("".join(said)) >= _SHORTEST else kept) or found or [text]


def title_of(tickets: list[Scored]) -> str:
    """The best clause, with those of the same ticket that add something and fit."""
    if len(tickets) > 1:
        # Long texts say what is wrong early on, and a long clause scores by its length alone.
        tickets = [
            [
                (text, score / (len(text) + 8) ** 0.7 / (4 + at))
                for at, (text, score) in enumerate(own)
            ]
            for own in tickets
        ]
    own = max(tickets, key=lambda clauses: max(score for _, score in clauses))
    best, *others = sorted(range(len(own)), key=lambda at: -own[at][1])
    chosen, (text, top) = [best], own[best]
    for at in others[:3]:
        clause, score = own[at]
        adds = score > _WORTH_ADDING * top or len(text) < 2 * _SHORTEST
        fresh = 2 * len(set(clause) - set(text)) > len(set(clause))
        if adds and fresh and len(text) + len(clause) < _LONGEST - 10 * (len(tickets) > 1):
            chosen.append(at)
            text += clause
    return cut("，".join(own[at][0] for at in sorted(chosen)), _LONGEST + 6)


def cut(text: str, longest: int) -> str:
    """The text on one line, ending in … if it had to be shortened."""
    text = " ".join(text.split())
    return text if len(text) <= longest else text[: longest - 1] + "…"
