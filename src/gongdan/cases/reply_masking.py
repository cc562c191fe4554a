"""Taking the first caller out of a stored reply, before it is given to the next.

Reports hide every long number. A reply must stay useful, so here service numbers, offices'
telephones, dates, amounts and fault codes stay.
"""

import re

_GAP = r"[\s\-－—–_.·]"
_MOBILE = rf"[1１][3-9３-９]\d(?:{_GAP}{{0,2}}\d){{8}}"
_LABEL = (
    "户号|[账帐]号|[账帐]户|卡号|身份证|证件|单号|尾号|表号|(?:用户|客户|会员)(?:编?号|名)"
    "|[您你]的?(?:联系|预留)?(?:电话|号码|座机|微信|qq)"
)
_PERSONAL = re.compile(
    rf"(?i)(?P<label>(?:{_LABEL})(?:号码?)?[是为:：\s（(]{{0,3}})"
    rf"(?P<labelled>[a-z]{{0,4}}\d(?:[ \-]?\d){{3,30}}x?)"
    r"|(?P<public>(?<![\d])(?:[48]00[- ]?\d{3}[- ]?\d{4}|0\d{2,3}[-－—)） ]{0,2}[2-9]\d{6,7}"
    r"|0x[\da-f]{1,16}|\d{1,12}(?:\.\d{1,4})?[万亿]?元)(?!\d))"
    rf"|(?<!\d)(?:(?:\+?86{_GAP}?)?{_MOBILE}|\d{{4}}(?:[ \-]\d{{4}}){{3}}(?:[ \-]?\d{{1,3}})?"
    r"|\d{6}[ \-]\d{8}[ \-]\d{3}[\dx]|(?<![a-z.])\d{10,30}x?)(?!\d)"
    r"|(?<![a-z\d._-])[a-z\d._-]{1,64}(?=@(?:qq|163|126|139|sina|gmail|hotmail|outlook|foxmail)\.)"
)
_HIDDEN = re.compile(r"[^\s\-－—–_.·+]")
_TITLE = "先生|女士|小姐|同学|同志|老师|师傅|阿姨|大爷|大妈|经理"
_HANDLE = r"(?:[“\"「【][^”\"」】\n]{1,24}[”\"」】]|[A-Za-z\d_*]{3,24})"
_CALLER = "网友|网民|用户|市民|客户"
_GREETING = r"[\s，,：:！!]{0,4}[您你]好"
_SALUTATION = re.compile(
    rf"^\s{{0,9}}(?:(?:尊敬|亲爱)的)?(?:[“\"]?(?:{_CALLER})[\s：:]?{_HANDLE}[”\"]?(?={_GREETING}|\s?[：:，,])"
    rf"|{_HANDLE}(?:{_CALLER}|(?={_GREETING}))|[\w*]{{1,4}}(?:{_TITLE})(?={_GREETING})"
    r"|[\w*]{1,3}(?:先生|女士|小姐|同志)(?=[：:])"
    rf"|(?<=的)[\w*]{{1,12}}?(?={_GREETING}|[：:，,])|(?:网友|网民)\w{{1,12}}?(?={_GREETING})"
    rf"|[\w*]{{0,24}}\d{{4}}(?={_GREETING}))[\s，,：:！!]{{0,4}}"
)
_NAMED = re.compile(
    rf"(?<=网友|网民){_HANDLE}|[\u4e00-\u9fff](?<![位的各这那该])(?=先生(?![成效产活])|女士|小姐)"
    r"|(?:(?<=^[您你]好[，,])|(?<=尊敬的))[\u4e00-\u9fff]{2,3}(?=先生|女士|小姐)"
)
_NOBODY = re.compile(f"\\s*(?:尊敬的|亲爱的)?(?:{_CALLER}|业主|顾客|车主|朋友|各位)+\\W*")


def without_personal_details(reply: str) -> str:
    """The reply with no personal salutation, and stars for mobile, identity and account numbers.

    >>> without_personal_details("张先生您好，已回电13800000001，疑问请拨95598。")
    '您好，已回电***********，疑问请拨95598。'
    """
    salutation = _SALUTATION.match(reply)
    if salutation and not _NOBODY.fullmatch(salutation[0]):
        reply = reply[salutation.end() :]
    return _PERSONAL.sub(_hidden, _NAMED.sub("*", reply))


def _hidden(found: re.Match[str]) -> str:
    if found["public"]:
        return found[0]
    return (found["label"] or "") + _HIDDEN.sub("*", found["labelled"] or found[0])
