"""The verb lexicon, and the inflection that finds a verb from any of its forms."""

from agidb._base.english import word_set


class Form:
    """Plain bits, since each operation on an `enum.Flag` takes a microsecond."""

    BASE, THIRD_PERSON, PAST, PARTICIPLE, GERUND = EACH = (1, 2, 4, 8, 16)


# Base, past and participle.
_IRREGULAR = """
    become:became:become begin:began:begun bet:bet:bet break:broke:broken bring:brought:brought
    build:built:built buy:bought:bought catch:caught:caught choose:chose:chosen come:came:come
    cost:cost:cost cut:cut:cut do:did:done draw:drew:drawn drink:drank:drunk drive:drove:driven
    eat:ate:eaten fall:fell:fallen feel:felt:felt find:found:found fly:flew:flown
    forget:forgot:forgotten get:got:gotten give:gave:given go:went:gone grow:grew:grown
    have:had:had hear:heard:heard hide:hid:hidden hold:held:held keep:kept:kept know:knew:known
    lay:laid:laid lead:led:led learn:learnt:learnt leave:left:left lend:lent:lent let:let:let
    lose:lost:lost make:made:made mean:meant:meant meet:met:met pay:paid:paid put:put:put
    quit:quit:quit read:read:read repay:repaid:repaid reset:reset:reset rewrite:rewrote:rewritten
    ride:rode:ridden rise:rose:risen run:ran:run say:said:said see:saw:seen sell:sold:sold
    send:sent:sent set:set:set sing:sang:sung sit:sat:sat sleep:slept:slept speak:spoke:spoken
    spend:spent:spent split:split:split stand:stood:stood swim:swam:swum take:took:taken
    teach:taught:taught tell:told:told think:thought:thought throw:threw:thrown
    understand:understood:understood wake:woke:woken wear:wore:worn win:won:won
    write:wrote:written oversee:oversaw:overseen dream:dreamt:dreamt
    overtake:overtook:overtaken outgrow:outgrew:outgrown"""

_REGULAR = """
    abandon accept add admire adopt adore agree aim allow announce appear apply appreciate approve
    argue arrive ask assign assume attend avoid bake bank bear believe belong book borrow bump call
    cancel care carry celebrate change check claim climb close coach collect commute complete
    confirm consider contain continue cook crash create cycle dance date decide decrease delay deny
    depend deploy deprecate design despise detest develop die discover discuss dislike ditch divorce
    doubt downgrade drop employ end enjoy enrol enroll expect expire explain extend fail fancy fear
    figure finish fire fix follow found graduate guess handle happen hate head help hike hire hope
    host imagine include increase inherit intend invite jog join joke kick knit land last launch
    learn lie like listen live loathe look love lower maintain major manage marry meditate mention
    mentor migrate miss move name need notice offer open opt order owe own paint park pass pick plan
    play port postpone practice practise prefer prepare pretend promise promote propose provide
    publish pull purchase push raise realise realize receive reckon recommend reduce release
    relocate rely remain remember remind remove rename rent replace reply report require reschedule
    reside resign retire return rotate schedule seem serve settle share shift ship show sign ski
    slip smoke sound standardise standardize start stay stick stop store study suffer suggest
    support suppose surf suspect swap switch talk tend text trade train transfer travel try turn
    update upgrade use visit volunteer wait walk want watch wish wonder work worry
    appoint double elect hand inject jump reveal rule"""

_DOUBLES_LAST_LETTER = word_set(
    """begin bet cut drop forget get jog knit let plan prefer put quit reset run set ship sit slip
    split stop swap swim transfer win"""
)

# Their -s and base forms are as often nouns: "the release plans", "my work phone".
ALSO_NOUNS = word_set(
    """bank bear book break build call change check claim coach cook cost crash cut cycle dance date
    delay design dream drink drive end fall fix fly head help hike host launch lead major mentor
    name offer order paint park pass plan play port practice pull purchase push release rent report
    reset return ride run schedule set share shift ship show sign ski sleep stand start stop store
    study support switch talk text train transfer travel update upgrade visit walk watch work"""
)


def third_person(base: str) -> str:
    if base.endswith(("s", "sh", "ch", "x", "o")):
        return base + "es"
    return base[:-1] + "ies" if base[-1] == "y" and base[-2] not in "aeou" else base + "s"


def gerund(base: str) -> str:
    if base in _DOUBLES_LAST_LETTER:
        return base + base[-1] + "ing"
    if base.endswith("ie"):
        return base[:-2] + "ying"
    return (base[:-1] if base.endswith("e") and not base.endswith("ee") else base) + "ing"


def past_of(base: str) -> str:
    """Return the past tense of a known verb, or else the word itself."""
    return _PASTS.get(base, base)


def _past(base: str) -> str:
    if base[-1] == "y" and base[-2] not in "aeou":
        return base[:-1] + "ied"
    return gerund(base)[:-3] + "ed" if not base.endswith(("ee", "ie")) else base + "d"


def _forms() -> dict[str, tuple[str, int]]:
    verbs = [(base, _past(base), _past(base)) for base in _REGULAR.split()]
    verbs += [(base, base + "led", base + "led") for base in ("cancel", "travel")]
    verbs += [(a, b, c) for a, b, c in (entry.split(":") for entry in _IRREGULAR.split())]
    forms: dict[str, tuple[str, int]] = {}
    for base, past, participle in verbs:
        inflected = (base, third_person(base), past, participle, gerund(base))
        for word, form in zip(inflected, Form.EACH, strict=True):
            earlier = forms.get(word)
            forms[word] = (base, form | earlier[1] if earlier and earlier[0] == base else form)
    forms["got"] = ("get", Form.PAST | Form.PARTICIPLE)
    forms["has"] = ("have", Form.THIRD_PERSON)
    return forms


_FORMS = _forms()
_PASTS = {base: word for word, (base, form) in reversed(_FORMS.items()) if form & Form.PAST}

verb_of = _FORMS.get
"""Returns the base of a known verb and the forms that the word can be, or None."""
