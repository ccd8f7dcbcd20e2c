"""Units and currencies. Han names are in simplified characters, as `plain` leaves them; `_` stands for a space."""

import re
from fractions import Fraction
from typing import NamedTuple

from transect.cells.patterns import either


class Unit(NamedTuple):
    """`size` is in the dimension's base unit. `currencies` holds each that a sign such as ¥ may mean."""

    dimension: str
    size: Fraction = Fraction(1)
    currencies: frozenset[str] = frozenset()


_UNITS = {
    "length": """1e-9 nm nanometer nanometre 纳米 나노미터 나노; 1e-6 μm um micron micrometer 微米;
        0.001 mm millimeter millimetre 毫米 밀리미터 ミリメートル ミリ;
        0.01 cm centimeter centimetre 厘米 公分 센티미터 센티 センチメートル センチ;
        1 m meter metre 米 公尺 미터 メートル; 1000 km kilometer kilometre 公里 千米 킬로미터 キロメートル;
        0.0254 in inch inches " '' 英寸 吋 寸 인치 インチ; 0.3048 ft foot feet ' 英尺 呎 피트 フィート;
        0.9144 yd yard 码 야드 ヤード;
        1609.344 mi mile 英里 마일 マイル; 1852 nmi nautical_mile 海里 해리; 149597870700 au astronomical_unit 天文单位;
        9460730472580800 ly light_year light-year 光年 광년""",
    "area": """1e-6 mm2 mm^2 平方毫米; 1e-4 cm2 cm^2 平方厘米;
        1 m2 m^2 sq_m square_meter square_metre 平方米 平米 平方公尺 제곱미터 평방미터 平方メートル;
        1e6 km2 km^2 sq_km sq._km square_km square_kilometer square_kilometre 平方公里 平方千米 제곱킬로미터
        평방킬로미터 平方キロメートル 平方キロ;
        1e4 ha hectare 公顷 헥타르 ヘクタール; 4046.8564224 acre 英亩 에이커 エーカー; 2000/3 亩; 400/121 평 坪;
        2589988.110336 mi2 mi^2 sq_mi sq._mi sq_mile square_mile 平方英里;
        0.09290304 ft2 ft^2 sq_ft sq._ft square_feet square_foot 平方英尺""",
    "volume": """0.001 ml cc cm3 milliliter millilitre 毫升 밀리리터 ミリリットル;
        1 l liter litre 升 公升 리터 リットル;
        1000 m3 m^3 cubic_meter cubic_metre 立方米 세제곱미터 立方メートル; 1e12 km3 km^3 立方千米 立方公里;
        3.785411784 gal gallon 加仑 갤런""",
    "mass": """0.001 mg milligram 毫克 밀리그램; 1 g gram 克 公克 그램 グラム;
        1000 kg kilogram kilo 千克 公斤 킬로그램 キログラム; 500 斤;
        1e6 t ton tonne metric_ton 吨 公吨 톤 トン; 453.59237 lb pound 磅 ポンド; 28.349523125 oz ounce 盎司 온스""",
    "time": """0.001 ms millisecond 毫秒; 1 s sec second 秒 秒钟 秒间 초; 60 min minute 分 分钟 分间 분;
        3600 h hr hour 小时 个小时 时 时间 시간; 86400 d day 天 日 日间 일; 604800 wk week 周 星期 周间 주 주일;
        2629800 mo month 个月 ヶ月 か月 カ月 개월 달; 31557600 yr year year_old years_old 年 年间 岁 周岁 才 년 세
        살""",
    "speed": """1 km/h kmh kph km/hr kilometers_per_hour 公里/小时 千米/小时 公里/时 千米/时 公里每小时;
        3.6 m/s 米/秒 米每秒; 3600 km/s;
        1.609344 mph miles_per_hour 英里/小时; 1.852 knot kn 노트 ノット""",
    "data": """1 byte 字节 바이트; 1024 kb kib kilobyte; 1048576 mb mib megabyte 兆字节 메가바이트;
        1073741824 gb gib gigabyte 기가바이트 기가; 1099511627776 tb tib terabyte 테라바이트""",
    "bits": "1 bit 비트 ビット 比特",
    "data rate": "1 bps bit/s; 1e3 kbps kbit/s; 1e6 mbps mbit/s; 1e9 gbps gbit/s; 8e6 mb/s; 8e9 gb/s; 8e12 tb/s",
    "frequency": "1 hz hertz 赫兹 헤르츠; 1e3 khz 千赫; 1e6 mhz 兆赫 兆赫兹; 1e9 ghz 吉赫",
    "power": """1 w watt 瓦 와트 ワット; 1e3 kw kilowatt 千瓦 킬로와트 キロワット; 1e6 mw mwe megawatt 兆瓦 메가와트;
        1e9 gw gigawatt 吉瓦;
        745.7 hp bhp horsepower; 735.5 ps 马力 마력""",
    "energy": """1 joule 焦耳; 1e3 kj 千焦; 1e6 mj; 4184 kcal 千卡 大卡 킬로칼로리; 3600 wh 瓦时; 3.6e6 kwh 千瓦时;
        3.6e9 mwh 兆瓦时;
        3.6e12 gwh; 3.6e15 twh""",
    "charge": "1 mah 毫安时 毫安; 1000 ah",
    "pressure": "1 pa; 100 hpa mbar 百帕; 1e3 kpa 千帕; 1e6 mpa 兆帕; 1e5 bar; 101325 atm; 6894.757 psi",
    "voltage": "1 volt 伏 볼트; 1000 kv 千伏",
    "ratio": "0.01 % percent per_cent pct 퍼센트 프로 パーセント; 0.001 ‰; 0.1 割 할; 1e-4 basis_point; 1e-6 ppm",
    "points": "1 %p pp percentage_point 个百分点 퍼센트포인트 %포인트",
    "celsius": "1 °c °_c celsius degrees_celsius degrees_c 摄氏度",
    "fahrenheit": "1 °f °_f fahrenheit degrees_fahrenheit degrees_f 华氏度",
}
_CURRENCIES = {
    "USD": "us$ u.s._dollar us_dollar 美元 美金 미국_달러 米ドル",
    "USD CAD AUD NZD HKD SGD TWD MXN": "$ dollar 달러 불 ドル",
    "EUR": "€ euro 欧元 유로 ユーロ",
    "GBP": "£ pounds_sterling 英镑 파운드",
    "JPY": "jp¥ yen 円 日元 日圆 엔",
    "CNY": "rmb cn¥ yuan renminbi 人民币 元人民币 人民元 위안",
    "JPY CNY": "¥",
    "CNY TWD HKD": "元 块 圆",
    "KRW": "₩ won 원 韩元 韩币 ウォン",
    "HKD": "hk$ 港元 港币",
    "TWD": "nt$ ntd 新台币 台币",
    "CAD": "c$ ca$ 加元",
    "AUD": "a$ au$ 澳元",
    "SGD": "s$ 新加坡元",
    "NZD": "nz$",
    "BRL": "r$",
    "INR": "₹ rupee 卢比 루피",
    "RUB": "₽ ruble rouble 卢布 루블",
    "CHF": "swiss_franc 瑞士法郎",
    "THB": "฿ baht 泰铢",
    "VND": "₫ 越南盾",
    **dict.fromkeys(["MXN", "SEK", "NOK", "DKK", "PLN", "ZAR", "AED", "IDR", "MYR"], ""),
}
# Words that only say what is counted.
COUNTERS = """people person persons inhabitants residents units times items 人 名 个 位 家 座 所 次 件 台 辆 本 部 只
    条 张 枚 场 项 人次 集 页
    명 개 개소 곳 건 대 권 마리 회 번 편 석 표 つ"""


def _table() -> dict[str, Unit]:
    table: dict[str, Unit] = {}
    for dimension, sizes in _UNITS.items():
        for size, *names in map(str.split, sizes.split(";")):
            table |= dict.fromkeys(names, Unit(dimension, Fraction(size)))
    for codes, signs in _CURRENCIES.items():
        names = signs.split() + ([codes.lower()] if " " not in codes else [])
        table |= dict.fromkeys(names, Unit("money", currencies=frozenset(codes.split())))
    plurals = {name + "s": unit for name, unit in table.items() if re.fullmatch(r"[a-z._-]{3,}|lb|hr|yr|kg|km", name)}
    return {name.replace("_", ""): unit for name, unit in (plurals | table).items()}


UNITS = _table()
_LONGEST = max(map(len, UNITS)) + 3
CURRENCY = either(" ".join(name for name, unit in UNITS.items() if unit.dimension == "money"))


def read_unit(text: str, start: int) -> tuple[Unit, int] | None:
    """The longest unit that follows a place in plain text, and where it ends."""
    start += text[start : start + 1] in (" ", "-")
    ahead = text[start : start + _LONGEST + 1].lower()
    if not ahead or ahead[0] in " ,;0123456789":
        return None
    for size in range(min(len(ahead), _LONGEST), 0, -1):
        unit = UNITS.get(ahead[:size].replace(" ", ""))
        if unit and ahead[size - 1] != " ":
            inside_word = "a" <= ahead[size - 1] <= "z" and re.match(r"[a-wyz]|x[a-z]", ahead[size:])
            inside_number = ahead[size - 1].isdigit() and (ahead[size - 2] == " " or ahead[size : size + 1].isdigit())
            if not inside_word and not inside_number:
                return unit, start + size
    return None


def convert(value: Fraction, source: Unit, target: Unit) -> tuple[Fraction, ...]:
    """What a value may be in another unit: nothing if the two do not convert."""
    if (source.dimension, target.dimension) == ("celsius", "fahrenheit"):
        return (value * 9 / 5 + 32,)
    if (source.dimension, target.dimension) == ("fahrenheit", "celsius"):
        return ((value - 32) * 5 / 9,)
    if source.dimension != target.dimension:
        return ()
    shared = source.currencies & target.currencies
    # $ and 元 may both mean Hong Kong's dollar, but side by side they hardly do.
    if source.currencies and not (shared in (source.currencies, target.currencies) or "CNY" in shared):
        return ()
    if source.size == target.size:
        return (value,)
    converted = value * source.size / target.size
    if source.dimension == "data":  # a gigabyte is 1,024 megabytes to some and 1,000 to others
        steps = (source.size.numerator.bit_length() - target.size.numerator.bit_length()) // 10
        return converted, value * Fraction(1000) ** steps
    return (converted,)
