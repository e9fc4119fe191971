"""Whether a text states an amount of money: a number beside a currency's sign, code or name, or given as a price."""

import re

from naturali.core.folding import normalize


def _any(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


# Every repeat is bounded, so that a long run of digits costs no more than any other text.
_DIGITS = r"(?<![\d#])(?<!\d[.,'’])\d{1,15}(?:[.,'’]\d{1,8}){0,5}(?!\d)"
_WITH_CENTS = r"(?<![\d#.,])\d{1,9}(?:[.,]\d{3}){0,4}[.,]\d\d(?![.,]?\d)"
_GROUPED = r"(?<![\d#.,])\d{1,3}(?:[., ]\d{3}){1,4}(?![.,]?\d)"
_SCALE = _any("k m mn mm b bn thousand million billion trillion lakhs? crores? mil mio millones millionen")
_SPELLED = _any(
    "zero one two three four five six seven eight nine ten eleven twelve (?:thir|four|fif|six|seven|eigh|nine)teen "
    "(?:twen|thir|for|fif|six|seven|eigh|nine)ty dozen hundred thousand million billion trillion lakh crore "
    "un una dos tres cuatro cinco seis siete ocho nueve diez doce quince veinte veinti\\w{3,6} treinta cuarenta "
    "cincuenta sesenta setenta ochenta noventa cien \\w{0,6}cientos quinientos mil "
    "deux trois quatre cinq sept huit neuf dix douze quinze vingts? trente quarante cinquante soixante cents? mille "
    "ein zwei drei vier fünf sechs sieben acht neun zehn elf zwölf "
    "(?:\\w{3,6}und)?(?:zwan|drei|vier|fünf|sech|sieb|acht|neun)(?:zehn|zig|ßig) "
    "\\w{0,6}(?:hundert|tausend) dez vinte trinta cem due tre dieci venti trenta cinquanta cento"
)
_NUMBER = rf"(?:{_DIGITS}(?: ?{_SCALE}\b\.?)?|\b(?=[a-z]){_SPELLED}\b(?: and a half)?)"

_SIGN = "[$¢£¤¥֏؋৳฿៛\u20a0-\u20c1]"
# ISO 4217, but for the codes in the two lists after it.
_CODE = _any(
    "AED AFN ANG AOA ARS AUD AWG AZN BBD BDT BGN BHD BIF BMD BND BRL BTN BWP BYN BZD CAD CDF CHF CLP CNY CRC CVE "
    "CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GHS GIP GMD GNF GTQ GYD HKD HNL HTG HUF IDR ILS INR IQD IRR "
    "ISK JMD JOD JPY KES KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MDL MGA MKD MMK MNT MRU MUR MVR MWK "
    "MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PGK PKR PLN PYG QAR RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP "
    "SLE SRD SSP STN SYP SZL THB TJS TND TTD TWD TZS UAH UGX USD UYU UZS VES VND VUV WST XAF XCD XCG XOF XPF YER "
    "ZAR ZMW ZWG RMB BTC ETH USDT USDC"
)
_CODE_OR_WORD = _any("PHP TRY COP MAD PEN GEL BOB")  # "PHP 8": these need three digits
_MOSTLY_A_WORD = _any("ALL AMD BAM BSD CUP KGS MOP SOS TMT TOP")  # "TOP 100": these need cents
_SHORT = _any(
    r"usd eur gbp chf jpy cny inr aud nzd mxn brl rmb rs\.? rp\.? kr\.? zł kč sfr\.? руб\.? грн ksh"
)
_NAME = _any(
    "dollars? d[oó]lar(?:es)? dollari bucks? euros? cents? centimes? c[eé]ntimos? centavos? pence penn(?:y|ies) quid "
    "sterling yen yuan renminbi rupees? rupiahs? pesos? francs? franken kron(?:a|e|er|or) z[lł]ot(?:ys?|ych|e) "
    "korun[ay]? forints? lei leva liras? lire ro?ubles? hryvnias? shekels? dirhams? ri[y]?als? dinars? rand nairas? "
    "cedis? shillings? baht ringgits? dong taka reais bitcoins? рубл\\w{1,3} доллар\\w{0,3} евро гривень "
    "ريال درهم دينار جنيه دولار रुपये रुपए"
)
_EAST_ASIAN_DIGIT = r"[\d一二两三四五六七八九十百千万萬億亿만천백]"
_EAST_ASIAN_NAME = _any("[美欧歐日港]?元(?!旦|素) 円 圓 块钱 塊錢 ドル ユーロ 원 달러")
_WHOSE = (
    r"(?:(?:u\.?s\.?|new zealand|hong kong|singapore|swiss|british|thai|\w{2,12}(?:an|ese|ish)|de|of)[ -])?"
)
_ENDS = r"(?= ?(?:$|[.,;:!?)/](?!\d)|(?:per|an?|each|for|in|plus|with|and|or|monthly|before|after)\b))"
_CALLED_A_PRICE = (
    r"(?:prices?|priced|costs?|fees?|fares?)(?: (?:is|are|was|of|at|from|will be|would be|you))?"
)
_CALLED_A_SUM = r"(?:total|subtotal|balance|charged?|refund(?:ed)?|pay)(?: (?:is|was|of|comes to|you))?"
_FOR_A_PERIOD = r" ?(?:/ ?|(?:per|a) )(?:mo|month|yr|year|week|night|seat|user)\b"
_ROUGHLY = r":? (?:(?:only|just|about|around) )?"

_AFTER_A_NUMBER = [
    rf"(?:[.,]-)? ?(?:[a-z]{{1,2}})?{_SIGN}(?![a-z{{(])",
    rf"(?:[.,]-)? ?(?:(?-i:{_CODE}|TL)|{_SHORT})(?!\w|-\d)",
    rf"[ -]?{_WHOSE}{_NAME}(?!\w)",
    rf" grand\b{_ENDS}",
]
_FROM_A_DIGIT = [
    rf"(?:\d{{3}}|{_WITH_CENTS}) ?(?-i:{_CODE_OR_WORD})\b",
    rf"{_WITH_CENTS} ?(?-i:{_MOSTLY_A_WORD})\b",
    rf"{_WITH_CENTS}{_FOR_A_PERIOD}",
    rf"{_GROUPED} (?:korean )?won\b",
    rf"(?<![\w.:#-])\d\d?(?-i:p)\b{_ENDS}",
]
_FROM_A_WORD = [
    rf"(?<![#-])(?:(?-i:{_CODE}|RM)|{_SHORT}) ?\d(?!\d*[-/]\d\d[-/])",
    rf"(?-i:{_CODE_OR_WORD}) ?(?:\d{{3}}|{_WITH_CENTS}|{_GROUPED})",
    rf"(?-i:{_MOSTLY_A_WORD}|R) ?{_WITH_CENTS}",
    rf"a (?:dollar|buck|euro|quid){_ENDS}",
    rf"{_CALLED_A_PRICE}{_ROUGHLY}{_DIGITS}(?![-/]\d){_ENDS}",
    rf"(?:rates?|premiums?|rent)(?: is| are| of)?{_ROUGHLY}{_DIGITS}{_FOR_A_PERIOD}",
    rf"{_CALLED_A_SUM}{_ROUGHLY}{_WITH_CENTS}{_ENDS}",
]
# Grouped by how they start, so that most places in a text are passed over at once.
_AMOUNT = re.compile(
    rf"{_SIGN} ?[-−]?\.?\d|{_EAST_ASIAN_DIGIT} ?{_EAST_ASIAN_NAME}"
    rf"|{_NUMBER}(?:{'|'.join(_AFTER_A_NUMBER)})"
    rf"|(?=\d)(?:{'|'.join(_FROM_A_DIGIT)})"
    rf"|\b(?=[^\W\d])(?:{'|'.join(_FROM_A_WORD)})",
    re.IGNORECASE,
)
_POUNDS = re.compile(rf"{_NUMBER}[ -]?{_WHOSE}pounds?\b(?! of\b)", re.IGNORECASE)
_WEIGHT = re.compile(
    r"\b(?:\w{0,5}weigh\w*|heav(?:y|ier)|lighter|lbs?|kgs?|kilo\w*|ounces?)\b", re.IGNORECASE
)
_PAYING = re.compile(r"\b(?:costs?|prices?|fees?|pay|charged?) (?:\w+ ){0,2}$", re.IGNORECASE)
# A table's column of prices names its currency once, in the heading.
_PRICE_COLUMN = re.compile(
    rf"\|[^|\n]{{0,40}}(?:\b(?:price|cost|fee)s?\b|\((?:{_SIGN}|(?-i:{_CODE}))\))", re.IGNORECASE
)
_NUMBER_CELL = re.compile(rf"\| ?{_DIGITS} ?\|")
_NEARBY = 60  # characters
_MARKUP = re.compile(r"[*_`\\\u200b-\u200f\u2060\ufeff]|</?\w{1,10}>")


def states_money(text: str) -> bool:
    plain = re.sub(r"[^\S\n]+", " ", _MARKUP.sub("", normalize("NFKC", text)))
    if _PRICE_COLUMN.search(plain) and _NUMBER_CELL.search(plain):
        return True
    return any(_AMOUNT.search(line) or _has_pounds_sterling(line) for line in plain.splitlines())


def _has_pounds_sterling(line: str) -> bool:
    """Pounds are money unless the words around them are about weight."""
    if "pound" not in line.lower():
        return False
    for found in _POUNDS.finditer(line):
        before = line[max(0, found.start() - _NEARBY) : found.start()]
        after = line[found.end() : found.end() + _NEARBY]
        if _PAYING.search(before) or not _WEIGHT.search(f"{before} {after}"):
            return True
    return False
