# How far to trust each chosen match.

cdef struct Grounds:  # the inputs of the networks, in the order of their weights
    double own_cover, window_cover, asked_cover, only_the_name
    double weakest_lane, strongest_lane, gist, session_lanes, terms_held
    double share_among_rivals, brevity, fits_speaker, fits_time
    double breadth, unseen_share, name_share, corrected_share, scope
    double salient_cover, salient_unseen, salient_unmatched, asked_word
    double says_when, gives_a_number, asks_several, asks_summary, names_the_unknown


cdef enum:
    GROUND_COUNT = 27
    MAX_HIDDEN = 64
    RIVALS = 10
    SMALLEST_FITTED = 3  # passages in scope
    LARGEST_FITTED = 200_000

cdef float CLOSE = 0.55  # the similarity of two lanes that hold one word
cdef double ECHO_AS_RIVAL = 0.01
cdef double UNKNOWN_NAME = -2.5  # on the log odds; the data have too few such cues to fit it
cdef double NEVER_STATED = 0.75  # on the odds; mild, since the extractor misses many facts
cdef double LONGEST_DAY = DAY * 25 / 24  # when the clocks go back
cdef double INEXACT = 0.95, DOUBTFUL = 0.3
# From the chance of an answer to the highest confidence: under about even odds, all is doubted.
cdef double CHANCES[5]
cdef double CEILINGS[5]
CHANCES, CEILINGS = [0, 0.1, 0.45, 0.6, 1], [0, 0.2, DOUBTFUL, 0.8, 1]

GROUNDS, MAX_INEXACT, MAX_DOUBTFUL = GROUND_COUNT, INEXACT, DOUBTFUL


@cython.final
cdef class Network:
    """A network of one tanh layer. The last row of each matrix is its bias."""

    cdef const double[:, ::1] hidden
    cdef const double[::1] output

    def __init__(self, hidden, output):
        self.hidden = np.ascontiguousarray(hidden, np.float64)
        self.output = np.ascontiguousarray(output, np.float64)
        units = self.hidden.shape[1]
        if self.hidden.shape[0] != GROUND_COUNT + 1 or not units + 1 == len(output) <= MAX_HIDDEN:
            raise ValueError(f"a network has {GROUNDS} inputs and fewer than {MAX_HIDDEN} units")

    cdef double chance(self, const Grounds *grounds, double shift) noexcept nogil:
        cdef double sums[MAX_HIDDEN]
        cdef size_t ground, unit, units = self.hidden.shape[1]
        cdef double logit = self.output[units] + shift
        memcpy(sums, &self.hidden[GROUND_COUNT, 0], units * sizeof(double))
        for ground in range(<size_t>GROUND_COUNT):
            for unit in range(units):
                sums[unit] += (<const double *>grounds)[ground] * self.hidden[ground, unit]
        for unit in range(units):
            logit += tanh(sums[unit]) * self.output[unit]
        return 1 / (1 + exp(-logit))


cdef void set_confidences(Query query, Model model, Choice *chosen, size_t count) noexcept nogil:
    """A match is as sure as it is likely right, but no surer than that there is an answer."""
    cdef double ceiling = ceiling_for(
        model.answerable.chance(&chosen[0].grounds, UNKNOWN_NAME * query.names_the_unknown)
    )
    cdef double chance, so_far = 1
    cdef size_t i
    for i in range(count):
        if chosen[i].finalist.is_exact:
            chosen[i].confidence = so_far
            continue
        chance = min(model.right.chance(&chosen[i].grounds, 0), ceiling)
        if query.is_never_stated:
            chance = NEVER_STATED * chance / (1 - (1 - NEVER_STATED) * chance)
        so_far = min(so_far, chance, INEXACT)
        chosen[i].confidence = so_far * (DOUBTFUL if is_ruled_out(query, chosen[i].finalist) else 1)


cdef double ceiling_for(double chance) noexcept nogil:
    cdef size_t i = 1
    while i < 4 and chance > CHANCES[i]:
        i += 1
    cdef double share = (chance - CHANCES[i - 1]) / (CHANCES[i] - CHANCES[i - 1])
    return CEILINGS[i - 1] + share * (CEILINGS[i] - CEILINGS[i - 1])


cdef bint is_ruled_out(Query query, const Finalist *one) noexcept nogil:
    """Return whether a match only asks, or cannot be about the identifier or the day in the cue."""
    if one.is_echo or query.lacks_its_code:
        return True
    if not query.has_period or query.end - query.start > LONGEST_DAY:
        return False
    # Another day's words may still tell of that day if they name a time, or follow such words.
    return not (one.signals.said_within or one.row.session or one.row.traits & NAMES_TIME)


cdef struct LaneWeights:  # each set adds up to 1
    double asked[LANES]
    double salient[LANES]
    bint is_specific[LANES]


cdef void set_grounds(
    Query query, const Finalist *finalists, size_t total, Choice *chosen, size_t count
) noexcept nogil:
    """Work out the grounds of each choice. They come best first."""
    cdef LaneWeights weights
    cdef Grounds shared = grounds_of_the_cue(query, finalists, total, &weights)
    cdef double highest = -INFINITY, rivals = 0
    cdef const Finalist *one
    cdef size_t i
    for i in range(count):
        highest = max(highest, chosen[i].finalist.score)
    for i in range(min(count, <size_t>RIVALS)):
        one = chosen[i].finalist
        rivals += exp(one.score - highest) * (ECHO_AS_RIVAL if one.is_echo else 1)
    for i in range(count):
        chosen[i].grounds = shared
        chosen[i].grounds.share_among_rivals = chosen[i].finalist.score - highest - log(rivals)
        add_own_grounds(query, &weights, chosen[i].finalist, &chosen[i].grounds)


cdef Grounds grounds_of_the_cue(
    Query query, const Finalist *finalists, size_t total, LaneWeights *weights
) noexcept nogil:
    """Return the grounds that all matches share, and fill in `weights`."""
    cdef Grounds grounds
    cdef bint asks_beyond_names = False, is_all_light = True, is_name
    cdef double asked = 0, salient = 0
    cdef float best
    cdef size_t lane, i
    memset(&grounds, 0, sizeof(grounds))
    for lane in range(query.lane_count):
        asks_beyond_names |= not (query.is_name[lane] or query.is_light[lane])
        is_all_light &= query.is_light[lane]
    for lane in range(query.lane_count):
        # Knowing Marta answers nothing about her: what is asked must match, apart from the names.
        # But "What do we use for CI?" asks for nothing beyond its name.
        is_name = query.is_name[lane] and asks_beyond_names
        grounds.name_share += <double>is_name / query.lane_count
        weights.asked[lane] = 1e-3 if is_name else query.lane_rarities[lane]
        weights.salient[lane] = (
            query.lane_saliences[lane] / query.lane_weights[lane] * query.lane_rarities[lane]
        )
        weights.is_specific[lane] = is_all_light or not query.is_light[lane]
        asked, salient = asked + weights.asked[lane], salient + weights.salient[lane]
    for lane in range(query.lane_count):
        weights.asked[lane] /= asked
        weights.salient[lane] /= salient
        best = -INFINITY
        for i in range(total):
            best = max(best, finalists[i].lanes[lane])
        grounds.salient_unmatched += weights.salient[lane] * max(CLOSE - best, 0)
        if weights.is_specific[lane] and query.is_unseen[lane]:
            grounds.salient_unseen += weights.salient[lane]
    grounds.breadth, grounds.unseen_share = query.breadth, query.unseen_share
    grounds.corrected_share = query.corrected_share
    grounds.scope = log(min(max(query.passages, <size_t>SMALLEST_FITTED), <size_t>LARGEST_FITTED))
    grounds.asks_several, grounds.asks_summary = query.asks_several, query.asks_summary
    grounds.names_the_unknown = query.names_the_unknown
    return grounds


cdef void add_own_grounds(
    Query query, const LaneWeights *weights, const Finalist *one, Grounds *grounds
) noexcept nogil:
    cdef size_t lane, term
    grounds.weakest_lane, grounds.strongest_lane = INFINITY, -INFINITY
    for lane in range(query.lane_count):
        grounds.own_cover += query.lane_rarities[lane] * one.lanes[lane]
        grounds.window_cover += query.lane_rarities[lane] * one.window_lanes[lane]
        grounds.asked_cover += weights.asked[lane] * one.window_lanes[lane]
        grounds.salient_cover += weights.salient[lane] * min(one.window_lanes[lane], CLOSE)
        grounds.strongest_lane = max(grounds.strongest_lane, one.lanes[lane])
        if weights.is_specific[lane]:
            grounds.weakest_lane = min(grounds.weakest_lane, one.lanes[lane])
    for term in range(query.term_count):
        grounds.terms_held += query.term_weights[term] * (one.impacts[term] > 0)
    if grounds.name_share:
        grounds.only_the_name = max(LOOSE - grounds.asked_cover, 0)
    if query.asked_lane >= 0:
        grounds.asked_word = min(one.window_lanes[query.asked_lane], CLOSE) - LOOSE
    grounds.gist, grounds.session_lanes = one.signals.gist, one.signals.session_lanes
    grounds.brevity = one.signals.brevity
    grounds.fits_speaker = fits(query.named.count != 0, one.signals.named_speaker)
    grounds.fits_time = fits(query.has_period, one.signals.said_near)
    grounds.says_when = fits(query.asks_time, one.signals.says_when)
    grounds.gives_a_number = fits(query.asks_number, one.signals.gives_a_number)


cdef inline double fits(bint applies, float signal) noexcept nogil:
    """Return 1 if a match fits what the cue names, -1 if not, and 0 if the cue names nothing."""
    return 0 if not applies else 1 if signal else -1
