"""A number in other groups, and a word inflected or misspelt: taken if certain, else listed."""

import pytest

# What goes, what is listed, and what is neither.
FORMS = {
    "4111111111111111": (
        ["card 4111 1111 1111 1111", "4111-1111-1111-1111 12/27", "４１１１ 1111 1111 1111"],
        ["the card ending 1111"],
        ["card 4111 2222 3333 4444"],
    ),
    "555 0142": (
        ["call 5550142", "555-0142", "555.0142", "tel:555-01-42"],
        ["call +15550142", "it cost 5,550,142", "order 9985550142"],
        ["call 555 0143", "55501420"],
    ),
    "+44 20 7946 0958": (
        ["020 7946 0958", "0044 2079460958", "+44 (0)20 7946-0958", "(0207) 946 0958"],
        ["7946 0958", "+33 20 7946 0958"],
        ["020 7946 0959"],
    ),
    "212-555-0142": (["+12125550142", "(212) 555 0142"], ["(646) 555-0142"], []),
    "DE89370400440532013000": (["IBAN DE89 3704 0044 0532 0130 00"], [], ["DE89"]),
    "192.168.1.111": (["ping 192.168.1.111"], ["ping 192.168.11.11"], ["192.168.1.112"]),
    "4417": (["pin 4417"], ["pin 44 17"], ["44170"]),
    "penicillin": (["Penicillins give me a rash"], ["no penicilin", "pencillin"], ["a pencil"]),
    "peanuts": (["one peanut"], ["Peanut is our dog"], ["nuts"]),
    "Robert": (["Robert rang"], ["Roberts rang", "Robret rang"], ["Bob rang"]),
    "divorce": (["two divorces"], ["she is divorced"], ["diverse"]),
    "Москва": (["Москва"], ["живу в Москве"], ["мост"]),
}


@pytest.mark.parametrize("concept", FORMS)
@pytest.mark.parametrize("kind", ["episode", "metadata", "goal"])
def test_other_forms_are_taken_or_listed(open_db, concept, kind):
    db = open_db(extractor=None)
    tell = {
        "episode": db.observe,
        "metadata": lambda text: db.observe("A note", metadata={"note": text}),
        "goal": db.set_goal,
    }[kind]
    gone, listed, _ = ({tell(text): text for text in texts} for texts in FORMS[concept])
    report = db.unlearn(concept=concept, erase=True)
    assert {edge.id for edge in report.graph} == gone.keys()
    assert set(report.partial_matches) == listed.keys()
