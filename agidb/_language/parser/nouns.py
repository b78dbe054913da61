"""What kind of thing a noun names. The kind chooses between readings of the same verb."""

from functools import lru_cache

from agidb._base.english import word_set
from agidb._language.ontology import SINGLE_ATTRIBUTES, SINGLE_ROLES
from agidb._language.parser.verbs import verb_of

PETS = word_set("cat dog puppy kitten pup rabbit hamster horse parrot turtle tortoise pet snake")
PEOPLE = SINGLE_ROLES | word_set(
    """aunt baby boy brother brother-in-law buddy child children classmate client colleague cousin
    co-worker coworker customer daughter ex father-in-law flatmate friend girl grandad granddaughter
    grandfather grandma grandmother grandpa grandparent grandson housemate in-law intern kid mate
    mother-in-law neighbor neighbour nephew niece parent professor roommate sibling sister
    sister-in-law son stepdad stepmom student teacher teammate twin uncle eldest youngest"""
)
ATTRIBUTES = SINGLE_ATTRIBUTES | word_set(
    """birthplace employer hobby hometown job occupation profession residence workplace goal
    allergy stack"""
)
# Attributes whose name takes two words, so that "API rate limit" divides after "API".
COMPOUND_ATTRIBUTES = frozenset(
    pair.replace("_", " ")
    for pair in word_set(
        """rate_limit phone_number email_address ip_address blood_type shoe_size time_zone
        retention_period serial_number due_date start_date end_date tech_lead team_lead zip_code
        postal_code license_plate licence_plate number_plate parking_spot batch_size pool_size
        log_level job_title first_name last_name middle_name base_url product_manager api_key
        project_manager product_owner mobile_number account_number passport_number"""
    )
)
EVENTS = word_set(
    """appointment audit birthday call ceremony check-up checkup class concert conference cutover
    deadline delivery demo deploy deployment dinner event exam flight freeze game hearing
    inspection interview kickoff launch lesson lunch match meeting meetup migration offsite party
    presentation recital rehearsal release retro retrospective review rollout session stand-up
    standup surgery sync talk trip vacation holiday webinar wedding workshop 1:1 all-hands"""
)
OCCUPATIONS = (SINGLE_ROLES - word_set(
    """boyfriend contact dad father fiance fiancee girlfriend husband mom mother mum partner spouse
    wife owner mentor boss chair"""
)) | word_set(
    """actor actress actuary admin administrator agent analyst architect artist attorney auditor
    author baker banker barista bartender bookkeeper broker builder butcher caregiver carer
    carpenter cashier chef chemist clerk consultant contractor cook coordinator courier curator
    custodian designer detective dev developer dietitian driver economist editor engineer
    entrepreneur executive farmer firefighter florist founder co-founder freelancer gardener guard
    guide head illustrator inspector instructor intern interpreter janitor journalist judge
    lecturer librarian lifeguard marketer midwife musician nurse officer operator painter
    paralegal paramedic photographer physicist pilot planner pm policeman postdoc principal
    producer professor programmer realtor receptionist recruiter rep reporter representative
    researcher salesman salesperson scientist singer soldier specialist sre surgeon surveyor
    tailor teacher technician teller tester trader translator veterinarian vp waiter waitress
    welder worker writer"""
)  # fmt: skip
ORGANIZATIONS = word_set(
    """academy agency airlines bakery bank cafe clinic co college company consultancy corp factory
    firm gmbh group hospital hotel inc industries institute lab labs library llc logistics ltd
    museum restaurant school shop software solutions startup store studio studios systems
    technologies university"""
)
SCHOOLS = word_set("academy college school uni university")
GROUPS = word_set(
    """association band board choir church club committee council department group guild gym league
    orchestra society squad team union"""
)
DEPARTMENTS = word_set(
    """accounting accounts analytics billing communications compliance design devops engineering
    finance growth hr infra legal logistics management marketing operations ops payments payroll
    platform procurement product qa r&d recruiting research sales security support"""
)
WAYS = word_set("ave avenue boulevard close drive island isle lane rd road square st street way")
JOBS = word_set("job position role post work")
HOMES = word_set("apartment bungalow condo cottage flat home house place room studio loft")
DEVICES = word_set("camera computer guitar laptop phone piano tablet")
VEHICLES = word_set("bike bicycle car motorbike motorcycle scooter suv truck van")
SYSTEMS = word_set(
    """api app application backend blog bot build cache ci cli cluster codebase dashboard database
    db docs frontend gateway infrastructure library logs module monolith parser pipeline platform
    prod production project queue repo repository server service site stack staging system tests
    tool website worker"""
)
DRINKS = word_set(
    """alcohol beer booze caffeine cider cocktail coffee coke cola decaf espresso gin juice kombucha
    latte matcha milk soda tea vodka water whiskey whisky wine"""
)
FOODS = word_set(
    """bacon beef bread candy carb cheese chicken chocolate dairy dessert egg fish food gluten meat
    nut pasta pizza pork rice seafood shellfish snack sugar sushi sweet"""
)
GAMES = word_set(
    """badminton baseball basketball bass cello chess clarinet cricket drum flute football game golf
    guitar harp hockey oboe padel piano poker rugby saxophone soccer squash tennis trombone trumpet
    ukulele viola violin volleyball"""
)
PASTIMES = word_set(
    """aikido archery ballet calligraphy ceramics crossfit gymnastics jiu-jitsu judo karate
    marathon meditation photography pilates pottery puzzle crossword taekwondo triathlon woodwork
    yoga zumba"""
)
MEDICINES = word_set(
    """antibiotic antidepressant antihistamine aspirin ibuprofen inhaler insulin iron magnesium
    medication medicine meds melatonin paracetamol pill statin supplement tablet vitamin warfarin"""
)
MEDICINE_ENDINGS = ("formin", "pril", "statin", "olol", "prazole", "cillin", "sartan", "dipine",
                    "oxetine", "traline", "thyroxine", "pram", "mycin", "izine")  # fmt: skip
LANGUAGES = word_set(
    """arabic bengali cantonese catalan chinese czech danish dutch english finnish french german
    greek hebrew hindi hungarian italian japanese korean mandarin norwegian polish portuguese
    romanian russian spanish swahili swedish tamil thai turkish ukrainian urdu vietnamese welsh"""
)
# Written with a capital after "I am", as a name would be.
IDENTITIES = word_set(
    """american amish aquarius arab aries asian aussie basque bengali british buddhist cancer
    capricorn catholic cuban cypriot democrat desi filipina filipino gay gemini hindu hmong igbo
    indian indigenous iraqi irish israeli jain jewish kiwi latina latino libra maori mormon muslim
    native nepali nigerian orthodox pagan pakistani pisces protestant punjabi quaker queer
    sagittarius saudi scorpio sikh somali swiss taurus trans virgo yoruba zulu"""
)
PLACES = word_set(
    """amsterdam argentina athens atlanta austin australia austria bangalore bangkok barcelona
    beijing belgium berlin boston brazil brussels budapest cairo california canada chicago china
    copenhagen delhi denmark denver dubai dublin edinburgh egypt england finland florida france
    germany glasgow greece hamburg helsinki india ireland istanbul italy japan kenya korea lagos
    leeds lisbon london lyon madrid manchester melbourne mexico miami milan montreal moscow mumbai
    munich nairobi netherlands nigeria norway nyc oslo paris poland portland porto portugal prague
    rome scotland seattle seoul shanghai singapore spain stockholm sweden switzerland sydney texas
    tokyo toronto uk usa vancouver vienna warsaw york zurich"""
)
TECHNOLOGIES = {
    "database": word_set(
        """bigquery cassandra clickhouse cockroachdb couchdb duckdb dynamodb elasticsearch mariadb
        mongo mongodb mysql neo4j opensearch oracle postgres postgresql redis snowflake sqlite"""
    ),
    "language": word_set(
        """c c# c++ clojure elixir go golang haskell java javascript kotlin perl php python ruby
        rust scala swift typescript zig"""
    ),
    "framework": word_set(
        """angular django express fastapi flask flutter jax laravel next.js pytorch rails react
        spring svelte tailwind tensorflow vue"""
    ),
    "cloud": word_set(
        """aws azure cloudflare digitalocean ec2 ecs eks fargate fly.io gcp gke heroku hetzner k8s
        kubernetes lambda netlify render vercel"""
    ),
    "editor": word_set("cursor emacs helix intellij neovim pycharm sublime vim vscode zed"),
    "tool": word_set(
        """airflow android ansible asana auth0 bitbucket celery chrome circleci confluence cypress
        datadog debian discord docker esbuild fedora figma firefox git github gitlab gradle grafana
        graphql grpc jenkins jest jira kafka linear linux macos maven memcached microservices nginx
        node notion npm okta pagerduty pip playwright pnpm poetry prometheus pytest rabbitmq rest
        ruff s3 sentry slack sqs stripe svn terraform travis trello ubuntu uv vite vitest webpack
        windows yarn zoom"""
    ),
}
TECHNOLOGY = frozenset().union(*TECHNOLOGIES.values())

# Heads that name nothing worth a fact: "I have an idea", "I love the way".
VAGUE = word_set(
    """access advice answer anybody bit blast care chance choice clue concern day doubt experience
    fact faith fear feeling few fun go guy hope idea issue kind life look lot luck many moment more
    most need one ones opportunity option other others part peace people place plan point problem
    question reason rest same sense sort stuff thing thought time trouble turn way while work world
    breakfast lunch dinner mind best thanks less several enough such home topic step"""
)
# Passing moods and bare praise say how a chat is going, not how the world is.
PASSING_STATES = word_set(
    """able afraid alright amazed amazing angry annoyed anxious available aware awesome awful bad
    beautiful best better blessed bored boring brilliant busy calm certain clear close comfortable
    committed concerned confident confused cool crazy critical crucial curious cute delicious
    delighted determined different difficult disappointed done down eager easy ecstatic effective
    essential excellent excited exciting exhausted fair fantastic fascinating fine fortunate free
    frustrated full fun funny glad good gorgeous grateful great happy hard helpful honest honored
    hopeful huge hungry important impressed impressive incredible inspired inspiring interested
    interesting keen key kidding late lovely lucky mad motivated necessary nervous new next nice ok
    okay open overwhelmed perfect pleased positive possible powerful proud pumped ready real
    relaxing relieved rewarding right sad safe scared scary serious similar simple sorry special
    stoked stressed strong stuck stunning supportive sure surprised sweet terrible thankful
    thrilled tired tough true unsure upset useful valuable vital weird welcome willing wonderful
    worried worth wrong adorable"""
)


@lru_cache(maxsize=1 << 12)
def singular(noun: str) -> str:
    if noun.endswith("ies"):
        return noun[:-3] + "y"
    return noun[:-1] if noun.endswith("s") and not noun.endswith(("ss", "us", "is")) else noun


def is_among(noun: str, kind: frozenset[str]) -> bool:
    return noun in kind or singular(noun) in kind


def is_occupation(noun: str) -> bool:
    return is_among(noun, OCCUPATIONS) or noun.endswith(
        ("ologist", "iatrist", "therapist", "ician")
    )


@lru_cache(maxsize=1 << 12)
def is_relation(noun: str) -> bool:
    """Return whether "my <noun>" is somebody, who may have a name."""
    return is_among(noun, PEOPLE) or is_among(noun, PETS) or is_occupation(noun)


def may_describe(word: str) -> bool:
    """Return whether a word with a capital may name a people or a faith, as "Latvian" does."""
    has_ending = len(word) > 5 and word.endswith(("an", "ish", "ese", "ist", "ic", "ali", "shi"))
    return has_ending or word in IDENTITIES or word in LANGUAGES


_COMMON_ENDINGS = ("ing", "tion", "sion", "ness", "ment", "ity", "ship", "ence", "ance", "ism")
_COMMON = word_set(
    "art change exercise family growth health love money music nature safety success"
).union(VAGUE, PASSING_STATES, ATTRIBUTES, EVENTS, SYSTEMS, DRINKS, FOODS, GAMES, PASTIMES, PETS)


def looks_common(word: str) -> bool:
    """Return whether a word is ordinary, which a capital at the start of a sentence hides."""
    is_derived = len(word) > 6 and word.endswith(_COMMON_ENDINGS)
    return is_derived or is_among(word, _COMMON) or verb_of(word) is not None
