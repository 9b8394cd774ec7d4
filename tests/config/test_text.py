import pytest

from wikimem.config.errors import InputError
from wikimem.config.text import decode, encode_like

TEXT = "Привет, мир!\r\nPort 80.\n\r\nEnd\r\n"


@pytest.mark.parametrize(
    ("bom", "encoding"),
    [
        *((bom, encoding) for bom in ("", "\ufeff") for encoding in ("utf-8", "utf-16-le", "utf-16-be")),
        *(("\ufeff", encoding) for encoding in ("utf-32-le", "utf-32-be")),
    ],
)
def test_an_edit_keeps_the_encoding_and_each_line_end(bom, encoding):
    data = (bom + TEXT).encode(encoding)
    assert decode(data) == "Привет, мир!\nPort 80.\n\nEnd\n"
    edited = "New\n" + decode(data).replace("End", "Fin")
    assert encode_like(data, edited) == (bom + "New\r\n" + TEXT.replace("End", "Fin")).encode(encoding)


def test_a_stray_nul_is_not_taken_for_utf_16():
    with pytest.raises(InputError, match="NUL"):
        decode(b"P\0rt 80 is open.")
