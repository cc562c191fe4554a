"""What a report hides, and what it leaves readable."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gongdan.report.masking import masked

SCRIPTS = ["0123456789", "０１２３４５６７８９", "零幺二三四五六七八九", "〇壹贰叁肆伍陆柒捌玖"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("回电138_0013_8000。", "回电***_****_****。"),
        ("138，0013，8000", "***，****，****"),
        ("一三八零零一三八零零零", "***********"),
        ("13800138000一直打不通", "***********一直打不通"),
        ("身份证11010519491231002X已过期", "身份证******************已过期"),
        ("2024-03-05 13800138000", "2024-03-05 ***********"),
        ("打110、8888123", "打110、*******"),
        ("张三@qq.com", "***@qq.com"),
        ("请发到张三88＠163．com，或li.si@单位.中国", "请发到***＠163．com，或***@单位.中国"),
        ("邮箱wang_li@example.com", "邮箱***@example.com"),
        ("QQ：10086，微信号 zhang_san", "QQ：*****，微信号 *********"),
        ("加我wxid_ab12cd", "加我***********"),
        ("粤B·D12345和京a8k888违停", "粤B·******和京a*****违停"),
    ],
)
def test_what_identifies_a_person_is_hidden(text, expected):
    assert masked(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "2024/03/05 14:05:30停电，08:30-17:30无人",
        "2024年3月5日打过12345、95598，一直没人",
        "E03报警，380V，3栋2单元1203室",
        "微信支付失败，@客服。请处理",
        "三三两两，一五一十",
    ],
)
def test_the_rest_stays(text):
    assert masked(text) == text


@given(
    st.from_regex(r"1[3-9][0-9]{9}", fullmatch=True),
    st.sampled_from(SCRIPTS),
    st.text(" -_./,，、－—·\u200b\u3000()", max_size=3),
)
def test_a_mobile_number_is_hidden_however_it_is_written(number, script, gap):
    digits = "".join(script[int(digit)] for digit in number)
    hidden = masked(f"电话{gap.join([digits[:3], digits[3:7], digits[7:]])}找我")
    assert hidden == f"电话***{gap}****{gap}****找我"


@pytest.mark.parametrize(
    "unit", ["一", "1 ", "1,", "1一", "a", "张@", "a@b.", "微信", "qq ", "京A"]
)
def test_a_long_text_takes_no_time(unit):
    started = time.process_time()
    masked(unit * 30_000)
    assert time.process_time() - started < 1
