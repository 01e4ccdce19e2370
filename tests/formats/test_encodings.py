"""Sheets in the code pages that Excel saves CSV in."""

import pytest
from builders import texts, write

SHEETS = {
    "cp1250": ["Czy mogę wypożyczyć kajak na sobotę?", "Proszę przedłużyć rezerwację namiotu", "Gdzie zwrócić śpiwór?"],
    "cp1251": ["Можно взять байдарку на субботу?", "Продлите аренду палатки", "Куда вернуть спальный мешок?"],
    "gbk": ["星期六可以租一条皮划艇吗？", "请帮我延长帐篷的租期", "睡袋应该还到哪里？"],
    "cp932": ["土曜日にカヌーを借りられますか？", "テントの予約を延長してください", "寝袋はどこに返せばいいですか？"],
    "cp1252": ["Puis-je louer un canoë à Noël ?", "Où déposer la tente après l'été ?", "Ça coûte 20 €, déjà payé ?"],
}


@pytest.mark.parametrize("encoding", SHEETS)
def test_a_sheet_reads_as_it_was_typed_and_the_guess_is_named(cli, encoding):
    rows = "".join(f"{utterance};Bookings\r\n" for utterance in SHEETS[encoding])
    write("tests.csv", f"Utterance;Expected Topic\r\n{rows}", encoding)
    done = cli("convert", "tests.csv", "Tests.xml", "--subject-name", "Trail_Agent")
    assert texts("Tests.xml", "utterance") == SHEETS[encoding]
    assert "guessed-encoding" in done.stderr
