"""The little English that the index needs. Terms are stored, so a change here needs a migration."""

STOP_WORDS = frozenset(
    """
    a about above after again all also am an and any are as at be because been before being below
    between both but by can could did do does doing down during each few for from further had has
    have having he her here hers herself him himself his how i if in into is it its itself just me
    might mine more most must my myself of off on once only or other our ours ourselves out over
    shall she should so some such than that the their theirs them themselves then there these they
    this those through to too under until up us very was we were what when where which while who
    whom whose why will with would you your yours yourself yourselves
    """.split()  # noqa: SIM905
)

FIRST_PERSON = frozenset({"i", "me", "my", "mine", "myself", "we", "us", "our", "ours"})
SECOND_PERSON = frozenset({"you", "your", "yours", "yourself"})

# A full stop after one of these ends no sentence.
TITLES = frozenset({"dr", "mr", "mrs", "ms", "prof"})
ABBREVIATIONS = TITLES | {"st", "vs", "e.g", "i.e", "approx"}

# Forms that no suffix rule leads back to their base.
_IRREGULAR = """
    become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought
    catch:caught child:children choose:chose,chosen come:came deal:dealt dig:dug draw:drew,drawn
    drink:drank,drunk drive:drove,driven eat:ate,eaten fall:fell,fallen feed:fed feel:felt
    fight:fought find:found fly:flew,flown foot:feet forget:forgot,forgotten freeze:froze,frozen
    get:got,gotten give:gave,given go:went,gone,goes grow:grew,grown hang:hung hear:heard
    hide:hid,hidden hold:held keep:kept knife:knives know:knew,known lead:led learn:learnt
    lend:lent lose:lost make:made man:men mean:meant meet:met mouse:mice not:cannot pay:paid
    person:people ride:rode,ridden run:ran say:said see:saw,seen seek:sought sell:sold send:sent
    shelf:shelves shoot:shot show:shown sing:sang,sung sit:sat sleep:slept speak:spoke,spoken
    spend:spent stand:stood steal:stole,stolen swim:swam take:took,taken teach:taught tell:told
    think:thought throw:threw,thrown tooth:teeth understand:understood wake:woke,woken
    wear:wore,worn wife:wives win:won woman:women write:wrote,written
"""

BASE_FORMS = {
    form: base
    for base, _, forms in (entry.partition(":") for entry in _IRREGULAR.split())
    for form in forms.split(",")
}
