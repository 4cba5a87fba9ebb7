"""Text and numbers as the converters write them in XML."""

import re
from decimal import Context, Decimal, InvalidOperation

_SPECIAL = re.compile("[\0-\x1f&<>\ud800-\udfff\ufffe\uffff]")
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_MAX_EXPONENT = 40
_FLOAT_DIGITS = 15
_MAX_PRINTED_DIGITS = 17
_MAX_MEANT_DIGITS = 12


def escape_text(text: str) -> str:
    """An element's text, on one line. Characters that XML forbids become spaces."""
    if not _SPECIAL.search(text):
        return text
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _FORBIDDEN.sub(" ", text).replace("\n", "&#10;")


def escape_attribute(text: str) -> str:
    return escape_text(text).replace('"', "&quot;")


def typed_number(literal: str) -> str:
    """A number in plain decimal, or as it is written if no amount is that large or small.

    `1.299` gains a zero, so that its point cannot be taken for a thousands mark. The traces of
    a float go, as in `19.990000000000002` and `4006381333931.0`.
    """
    try:
        number = Decimal(literal)
    except InvalidOperation:
        return ""
    if not number.is_finite():
        return ""
    if abs(number.adjusted()) > _MAX_EXPONENT:
        return literal
    exponent = int(number.as_tuple().exponent)
    if exponent > 3 and number.adjusted() > 10:
        return literal  # 4.00638E+12 has lost its last digits, and must not pass for a code.
    if exponent < 0 and (_is_long_integer(number) or _has_float_noise(number)):
        number = Context(max(_FLOAT_DIGITS, number.adjusted() + 1)).normalize(number)
    plain = format(number, "f")
    return plain + "0" if _LIKE_THOUSANDS.fullmatch(plain) else plain


def _has_float_noise(number: Decimal) -> bool:
    """Whether it is a much shorter number as a float prints it. `1700000000.123456` is not."""
    digits = len(number.as_tuple().digits)
    if digits <= _FLOAT_DIGITS:
        return False
    if len(Context(_FLOAT_DIGITS).normalize(number).as_tuple().digits) > _MAX_MEANT_DIGITS:
        return False
    return digits <= _MAX_PRINTED_DIGITS or Context(digits).create_decimal(float(number)) == number


def _is_long_integer(number: Decimal) -> bool:
    return number.adjusted() > 6 and number == int(number)
