"""The real optional models. They are 570 MB to download, so AGIDB_TEST_LARGE_MODELS=1 opts in."""

import os
from pathlib import Path

import pytest

import agidb
from agidb._encode.reranker import load_reranker

pytestmark = pytest.mark.skipif(
    os.environ.get("AGIDB_TEST_LARGE_MODELS") != "1", reason="set AGIDB_TEST_LARGE_MODELS=1"
)

# Model-written and model-labelled: a statement, and a cue for it in another language.
PAIRS = [
    ("My sister is allergic to peanuts.", "¿Qué alimento no puede comer mi hermana?"),
    ("The train to the airport leaves at dawn.", "Wann fährt der Zug zum Flughafen ab?"),
    ("I keep the spare key under the flower pot.", "Où est cachée la clé de secours ?"),
    ("Our dog had surgery on his leg last month.", "我们的狗做了什么手术？"),
    ("I started learning the violin when I was a child.", "子供の頃に習った楽器は何ですか？"),
    ("The rent for the apartment went up again.", "ค่าเช่าห้องขึ้นราคาหรือเปล่า"),
    ("My grandmother bakes bread every morning.", "할머니는 아침마다 무엇을 만드세요?"),
    ("The doctor told me to drink less coffee.", "Что посоветовал врач насчёт кофе?"),
    ("We got married on a beach in the summer.", "أين أقيم حفل زفافنا؟"),
    ("My bicycle was stolen outside the library.", "मेरी साइकिल कहाँ चोरी हुई?"),
    ("Mi hijo juega al fútbol los sábados.", "What sport does my son play?"),
    ("Die Waschmaschine ist seit gestern kaputt.", "Which household appliance is broken?"),
    ("J'ai très peur des araignées.", "Which animal frightens me?"),
    ("我每天晚上睡觉前都看小说。", "What do I read before bed?"),
    ("来年、新しい車を買う予定です。", "What am I planning to buy next year?"),
    ("พ่อของฉันเป็นครูสอนคณิตศาสตร์", "What is my father's job?"),
    ("저는 매운 음식을 못 먹어요.", "Can I eat spicy food?"),
    ("Мы посадили яблони в саду.", "Which trees did we plant?"),
    ("فقدت جواز سفري في الفندق.", "Where did I lose my passport?"),
    ("मेरी माँ अस्पताल में नर्स हैं।", "Where does my mother work?"),
    ("Il mio colore preferito è il verde.", "¿Qué color me gusta más?"),
    ("A reunião com o cliente foi cancelada.", "Findet das Treffen mit dem Kunden statt?"),
    ("Kışın dağlarda kayak yapmayı severim.", "Quel sport est-ce que je pratique en hiver ?"),
    ("Zapomniałem hasła do komputera.", "パソコンのパスワードはどうなりましたか？"),
    ("Mijn buurman maakt 's nachts veel lawaai.", "谁在夜里很吵？"),
    ("我的猫喜欢吃鱼。", "Что любит есть моя кошка?"),
    ("弟は大学で法律を勉強しています。", "Che cosa studia mio fratello all'università?"),
    ("เมื่อวานฝนตกหนักจนน้ำท่วมถนน", "Por que a rua ficou inundada?"),
    ("지난주에 담배를 끊었어요.", "Quand ai-je arrêté de fumer ?"),
    ("Tôi vay tiền ngân hàng để mở nhà hàng.", "Wofür habe ich einen Kredit aufgenommen?"),
]


@pytest.mark.parametrize(("encoder", "least", "most"), [("multilingual", 27, 30), ("minilm", 0, 9)])
def test_cues_cross_languages(tmp_path: Path, encoder: str, least: int, most: int) -> None:
    with agidb.open(tmp_path / "memory.agidb", encoder=encoder) as db:
        for number, (text, _) in enumerate(PAIRS):
            db.observe(text, session_id=str(number))
        right = sum(db.recall(cue).matches[0].text == text for text, cue in PAIRS)
    print(f"{encoder}: {right} of {len(PAIRS)} first")
    assert least <= right <= most


def test_the_reranker_prefers_the_answer() -> None:
    texts = ["I bought a key lime pie.", "The spare key is under the pot.", "Where is the spare?"]
    assert load_reranker("ms-marco", None).scores("where is the spare key?", texts).argmax() == 1


def test_an_update_in_another_language_is_doubted(open_db):
    db = open_db(encoder="multilingual")
    old = db.observe("Vivo en Madrid.", at="2025-01-10")
    new = db.observe("Me he mudado a Valencia.", at="2025-04-10")
    first, second = db.recall("¿Dónde vivo?").matches
    assert (first.id, first.updated_by, second.id) == (old, (new,), new)
    assert first.confidence < 0.6
