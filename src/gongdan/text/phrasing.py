"""How questions are put in Chinese.

The patterns apply to folded texts, a line each, and never match across lines. Every repeat in them
is bounded or anchored, so that their time is linear in the text.
"""

import re
from collections.abc import Iterable

from gongdan.text.negation import NEGATIONS
from gongdan.text.word_lists import usual_words, word_list

NUMERALS = "零〇一二两三四五六七八九十百千万半"


def any_of(words: Iterable[str]) -> str:
    """A pattern for the longest of the words. A Latin one must not be part of a longer one."""
    escaped = (
        f"{re.escape(word)}(?<![a-z].{{{len(word)}}})(?![a-z])"
        if word.isascii()
        else re.escape(word)
        for word in sorted(words, key=len, reverse=True)
    )
    return f"(?:{'|'.join(escaped)})"


def _starting_with(characters: Iterable[str], pattern: str) -> re.Pattern[str]:
    """The same pattern, several times quicker: most places fail at one look."""
    return re.compile(f"(?=[{re.escape(''.join(characters))}])(?:{pattern})", re.MULTILINE)


_PLEASANT, _ASIDES = word_list("pleasantries"), word_list("asides")
PLEASANTRIES = _starting_with(
    {word[0] for word in _PLEASANT + _ASIDES} | set("你您t我想麻请咨问客用市嗯哦喂亲"),
    rf"[你您]们?好(?![像多几久])|thank you|{any_of(_PLEASANT)}(?:(?<=谢)[你您]?了?)?"
    r"|(?:我想|麻烦|想)?(?:请问|请教|咨询一下|问一下|问下)(?:一下|下)?|请(?=[帮告])"
    r"|(?:客户|用户|市民)(?:来电)?(?:反映|反馈|咨询|表示|称)"
    r"|请(?:尽快|及时)?(?:核实|处理|回电|回复){1,4}|请(?=尽)"
    rf"|(?<!\w)(?:{any_of(_ASIDES)}|[嗯哦喂亲]{{1,6}})(?!\w)",
)
_ADDRESSEES = word_list("addressees")
ADDRESSEE = _starting_with({w[0] for w in _ADDRESSEES}, rf"(?<!\w){any_of(_ADDRESSEES)}(?!\w)")

_PHONE = r"(?:\+?86[- ]?)?(?:1[3-9]\d[- ]?[\d*]{4}[- ]?\d{4}|0\d{2,3}[- ]?\d{7,8})"
_CONTACT = r"(?:我的?|本人)?(?:联系|回访|来电)?(?:电话|手机|号码|方式)(?:号码?)?[是为:]? ?"
_DAY = r"(?:(?:20\d\d[-/.年])?[01]?\d[-/月][0-3]?\d[日号]?|20\d\d\.[01]?\d\.[0-3]?\d|[今昨][天日])"
_CLOCK = (
    r"(?:[上中下]午|[早晚]上|凌晨)?[0-2]?\d(?::[0-5]\d(?::[0-5]\d)?|[时点](?:[0-5]?\d分?|半)?)"
    "(?:左右|许)?"
)
_MOMENT = f"(?:{_DAY} ?{_CLOCK}|{_CLOCK}|{_DAY})"
# A time is the call's when the text says so, when it stands alone, or when it stamps the start.
CALLER_DETAILS = re.compile(
    rf"(?:{_CONTACT})?(?<![a-z\d]){_PHONE}(?!\d)|{_CONTACT}\d{{7,8}}(?!\d)"
    rf"|(?:来电|致电|受理|反映|登记)时间[是为:]? ?{_MOMENT}"
    rf"|(?:客户|用户|市民)?于?(?<!\d){_MOMENT} ?(?:客户|用户|市民)?(?:来电|致电)(?:反映|咨询|称)"
    rf"|(?<![\w-])(?:{_DAY} ?)?{_CLOCK}(?:来电|致电)?(?![\w~-])|^(?=20\d\d){_DAY} ?{_CLOCK}"
)

# 能不能, 有没有 and 可不可以 ask a question; they deny nothing. Nor does a closing 没 or 不.
EITHER_WAY = re.compile(
    r"(\w{1,2})[不没](\1)|是否|(?<=[能可])否|(?:(?<=[了过])没有|(?<=\w\w)[没不])(?=[呢啊呀]?(?:\W|$))|与否"
)
PARTICLES = re.compile("[吗呢吧啊呀啦哦嘛哈]|(?<!别)的(?!士)|(?<![不得])了(?!解)|一下")
USUAL = usual_words("variants")
VARIANT = _starting_with({word[0] for word in USUAL}, any_of(USUAL))

UNIT_SYMBOLS = usual_words("units")
_SYMBOLS = {symbol for symbol in UNIT_SYMBOLS.values() if symbol.isascii()}
# 安 and 升 also begin ordinary words, as in 2安装 and 3升级.
UNIT = re.compile(
    rf"(\d) ?({any_of(UNIT_SYMBOLS)}(?!(?<=[安升])[装全级高排卓])|{any_of(_SYMBOLS)}(?!\d))"
)
COUNTED = (
    "小时|分钟|单元|星期|季度|毫克|毫升|千[伏瓦克米]|公[里斤]"
    "|[天年月日周秒次度元块岁号级档挡期型相楼层栋幢米吨斤克升倍台个段类线室区缸代孩胎套伏瓦点折]"
)
NUMERAL = _starting_with(
    NUMERALS + "单双",
    rf"(?<![a-z0-9{NUMERALS}])(?:[{NUMERALS}]{{1,12}}?(?={COUNTED})"
    rf"|(?:(?<=[第周])|(?<=星期))[{NUMERALS}]{{1,12}})|[单双](?=[相缸])",
)

# What is being asked for counts as a topic; how it is asked does not.
ASKED = re.compile("为什么|怎么|多久|哪里|多少")
HOW_COME = re.compile(r"怎么(?=(?:[还又就都也总老是会]|一直|突然){0,2}[不没])")  # asks why
NOT_TOPICS = re.compile(
    "为什么|怎么办?|多久|哪里|多少|什么|需要|应该|知道|问题|情况|方法|办法|东西|时候|现在|进行|出现"
    "|不了|才能"
)
# These are part of words such as 申请 and 功能, but make no difference on their own.
FUNCTION_CHARACTERS = frozenset(NEGATIONS + "是有能可会要想该请我你个下")
# Those of pronouns, adverbs, prepositions, conjunctions and NOT_TOPICS. Others carry content.
GRAMMAR_CHARACTERS = FUNCTION_CHARACTERS | frozenset(
    "他她它您们这那些此其自己咱俺的地得着过了就都也还又再才只已经正在很太更最挺比较非常一直总老突然到底究竟"
    "把被给对向从于为以跟和与及或者但而且因所如果虽然后怎么办什需应知道问题情况方法东西时候现进行出样子儿"
    "哪多少久一啥吗怎"
)
# The things on either side of these may change places.
NO_DIRECTION = re.compile("[和与及或跟同]|还是|或者|以及|怎么|为什么|哪里")
