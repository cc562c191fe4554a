"""Hiding what identifies a person in text that will be passed around.

Every repetition in these patterns is bounded or matched once, so the time is linear.
"""

import re

_DIGIT = r"[\d零〇○一二三四五六七八九幺壹贰叁肆伍陆柒捌玖⓪①-⑨]"
_GROUPING = (
    r"\s\u00ad\u200b-\u200f\u2060\ufeff.．·•・\-－—–‐‑−_＿/／\\|｜~～*＊+＋#＃()（）\[\]【】"
)
_LISTING = ",，、:：;；"  # these part short numbers more often than they group a long one
_TIME = r"[0-2]?\d[:：][0-5]\d(?:[:：][0-5]\d)?"
_DATE = r"(?:19|20)\d\d[-./][01]?\d[-./][0-3]?\d"
_NUMBER = re.compile(
    rf"(?P<moment>(?:{_DATE}|{_TIME})(?![:：]?\d))"
    rf"|{_DIGIT}(?:[{_GROUPING}{_LISTING}]{{0,3}}{_DIGIT})*+(?:[ _-]?[xXｘＸ×](?![A-Za-z]))?"
)
_LIST_ITEM = re.compile(f"[^{_LISTING}]+")
_HIDDEN = re.compile(rf"{_DIGIT}|[xXｘＸ×]")
_SHORTEST_PHONE, _MOBILE = 7, 11

_LATIN = "A-Za-z0-9Ａ-Ｚａ-ｚ０-９"
_AT_DOMAIN = re.compile(r" ?[@＠] ?(?=[\w-]{1,63}(?:[.．]\w|[。点][a-zA-Zａ-ｚ]{2}))")
_LONGEST_MAILBOX = 72
# Read backwards from the @. Chinese has no spaces, so a name is taken to start after a word that
# introduces an address: 邮箱, 邮件, 地址, 联系, 发到 and the like.
_MAILBOX_BACKWARDS = re.compile(
    rf"[{_LATIN}._%+．＿-]{{0,64}}(?:(?!箱邮|件邮|址地|系联|送发|[到至给是或])[\w·]){{0,8}}"
)
_CHAT_ID = re.compile(
    r"(?i)((?:微信|威信|[v薇]信|扣扣|企鹅|(?<![a-z])(?:qq|ｑｑ|vx|wx(?!id)|weixin|wechat))"
    r" ?(?:号码?|[账帐]号|id)?[是为:：=\s]{0,4}|(?=wxid_))"
    rf"([{_LATIN}][{_LATIN}_-]{{4,39}})"
)
_PLATE = re.compile(
    r"(?i)([京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼][a-zａ-ｚ][ ·•.-]?)"
    rf"(?=[a-zａ-ｚ]{{0,3}}\d)([{_LATIN}]{{5,6}})(?![{_LATIN}])"
)


def masked(text: str) -> str:
    """The text with stars for long numbers, e-mail names, QQ and WeChat ids and number plates.

    A long number has seven digits or more, in any script and however grouped. Dates, times and
    short service numbers stay.

    >>> masked("3月5日打95598，回电138_0013_8000，邮箱张三@qq.com")
    '3月5日打95598，回电***_****_****，邮箱***@qq.com'
    """
    text = _without_mailboxes(text)
    text = _NUMBER.sub(lambda found: found["moment"] or _mask_number(found[0]), text)
    for pattern in (_CHAT_ID, _PLATE):
        text = pattern.sub(lambda found: found[1] + "*" * len(found[2]), text)
    return text


def _without_mailboxes(text: str) -> str:
    parts, done = [], 0
    for at in _AT_DOMAIN.finditer(text):
        before = text[max(done, at.start() - _LONGEST_MAILBOX) : at.start()]
        name = _MAILBOX_BACKWARDS.match(before[::-1])
        if name and name[0]:
            parts += [text[done : at.start() - len(name[0])], "***"]
            done = at.start()
    return "".join([*parts, text[done:]])


def _mask_number(number: str) -> str:
    digits = [found.start() for found in _HIDDEN.finditer(number)]
    # The 一 of 13800138000一直 starts a word.
    if len(digits) > 1 and number[-1] in "一二三四五六七八九" and number[digits[-2]].isdecimal():
        return _mask_number(number[:-1]) + number[-1]
    if len(digits) < _MOBILE and not _LIST_ITEM.fullmatch(number):
        return _LIST_ITEM.sub(lambda item: _mask_number(item[0]), number)
    return _HIDDEN.sub("*", number) if len(digits) >= _SHORTEST_PHONE else number
