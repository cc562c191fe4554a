"""Facts about how questions are put in Chinese. All patterns apply to folded text."""

import re

PLEASANTRIES = re.compile(
    r"[你您]们?好(?![像多几久])|大家好|(?:早上|上午|中午|下午|晚上)好|早安|晚安|哈喽|嗨|再见|拜拜"
    r"|(?<![a-z])(?:hello|hi|hey|thanks|thank you|ok)(?![a-z])"
    r"|(?:非常)?(?:谢谢|多谢|感谢)[你您]?了?|辛苦了|打扰(?:一下|了)|不好意思"
    r"|(?:我想|麻烦|想)?(?:请问|请教|咨询一下|问一下|问下)(?:一下|下)?|麻烦[你您]了?|请(?=[帮告尽])"
    r"|(?:客户|用户|市民)(?:来电)?(?:反映|反馈|咨询|表示|称)|请(?:尽快|及时)?(?:核实|处理|回电|回复)+"
    r"|(?<!\w)(?:[有还]?(?:人?在|人)[吗么不嘛]|在不在|好的|收到|[嗯哦喂亲]+|师傅|老师|专家|客服|医生)(?!\w)"
)
# 能不能, 有没有 and 可不可以 ask a question; they deny nothing. Nor does a closing 没 or 不.
EITHER_WAY = re.compile(
    r"(\w{1,2})[不没](\1)|是否|(?<=[能可])否|(?:(?<=[了过])没有|(?<=\w\w)[没不])(?=[呢啊呀]?(?:\W|$))|与否"
)
PARTICLES = re.compile("[吗呢吧啊呀啦哦嘛哈]|的(?!士)|(?<![不得])了(?!解)|一下")

_SAME_AS = {
    "为什么": "为啥 为何 怎么回事 咋回事 什么原因 啥原因 原因是什么 是什么原因 是怎么回事",
    "怎么": "如何 怎样 怎么样 咋 咋样 该怎么 该如何 应该怎么",
    "怎么办": "咋办 该怎么办 怎么处理 如何处理 怎么解决 如何解决 怎样处理 怎样解决",
    "什么": "啥 哪些",
    "多久": "什么时候 啥时候 何时 多长时间",
    "哪里": "哪儿 什么地方",
    "能": "可以 能够",
    "不能": "无法 没法 不可以",
    "没": "没有",
    "交": "缴纳 交纳 缴",
    "治": "治疗 医治",
    "修": "维修 修理",
    "改": "修改 更改 变更",
    "查": "查询 查看",
    "换": "更换",
    "kv": "千伏",
    "kw": "千瓦",
    "km": "公里 千米",
    "kg": "公斤 千克",
}
USUAL = {variant: usual for usual, variants in _SAME_AS.items() for variant in variants.split()}
VARIANT = re.compile("|".join(sorted(USUAL, key=len, reverse=True)))

COUNTED = (
    "小时|分钟|毫克|毫升|kv|kw|km|kg|[天年月日周秒次度元块岁号级档挡期型相楼层栋米吨斤克升倍台个]"
)
UNIT_GAP = re.compile(r"(?<=\d) (?=(?:k?[vwa]|kva|kwh|[kcm]?m|[km]?g|hz)(?![a-z0-9]))")

# The first branch consumes words that only look like negations.
NEGATION = re.compile(
    r"不[错仅但过管论久少锈然同停断]|差不多|无[线论锡功人]|未来|非[常洲]|[淹埋沉]没"
    r"|(?:[不没无未非勿]|(?<![区特识级类分性个差告鉴辨])别(?![人的墅处])|[停断](?=[电水气网暖])|失败|禁止)"
    r"(?=[能会]?(.?))"
)
# What is being asked for counts as a topic; how it is asked does not.
ASKED = re.compile("为什么|怎么办|多久|哪里|多少")
NOT_TOPICS = re.compile(
    "为什么|怎么办?|多久|哪里|多少|什么|需要|应该|知道|问题|情况|方法|办法|东西|时候|现在|进行|出现"
    "|[不没无未]|[是有能会要想该请我你个]"
)
# The things on either side of these may change places.
NO_DIRECTION = re.compile("[和与及或跟同]|还是|或者|以及|怎么|为什么|哪里")
