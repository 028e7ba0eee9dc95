"""Every number that the analysis judges by, with its reason. Shares are fractions of step time."""

MS = 1_000_000
US = 1_000

# A healthy loop spends a few percent on each of these, and up to a tenth on a busy machine.
INPUT_SHARE = 0.15
TRANSFER_SHARE = 0.15
STRAGGLER_SHARE = 0.15
# Loops that report progress in Python, and all data-parallel jobs, pay some of these by design.
HOST_GAP_SHARE = 0.25
COMMUNICATION_SHARE = 0.25
# Some host is last in every step, so ordinary jitter looks like a culprit that moves.
MOVING_STRAGGLER_SHARE = 0.35
# Compiling again and again is never needed, so even a small share is worth naming.
RECOMPILATION_SHARE = 0.05
# Dispatch costs more than the work from a half on, but tracing itself adds to dispatch.
SMALL_OPS_SHARE = 0.65

# A finding must keep this much of its threshold without its worst step, so one hiccup is no finding.
WITHOUT_WORST_STEP = 0.75
# With fewer steps than this, the worst is not set aside, and a note warns of it.
FEW_STEPS = 5
# Frameworks trace or compile up to this many times as a loop starts.
WARM_UP_STEPS = 3

# Dispatching one eager op takes 5 to 50 us, so an op shorter than this is mostly overhead.
SMALL_OP_NS = 100 * US
# An op that is small this often was stopped by the scheduler on the occasions when it is not.
ALWAYS_SMALL = 0.97
# The interpreter needs less than this between two calls; longer is the user's own code.
LONG_GAP_NS = 2 * MS
# Overhead beyond this for each op is waiting for something untraced, not dispatch.
MOST_OVERHEAD_PER_OP_NS = 1 * MS
# A host that waits under this fraction of what the others wait is the one they wait for.
CULPRIT_WAIT = 0.35

# Growth must show in this fraction of steps, and reach both sizes, to rule out buffers that are filling.
GROWING_STEPS = 0.6
GROWTH_BYTES = 1e6
GROWTH_OF_PEAK = 0.005

# Occurrences of an event mark steps when this fraction of them are evenly spaced, within the tolerance.
REGULAR_FRACTION = 0.7
REGULAR_TOLERANCE = 0.2
# A repeat with no sign of training is taken for a loop, not a model's layers, only from this many on.
PLAIN_LOOP_REPEATS = 10
# Gradients are accumulated over a few calls; what happens more rarely is housekeeping.
MOST_CALLS_IN_A_STEP = 8
# Markers that cover this much of the time between them are whole steps, the last one too.
MARKER_COVERAGE = 0.9
# A last marker this much shorter than the rest was cut off by the end of the recording.
CUT_OFF_MARKER = 0.25
# Work that repeats this much more slowly than its calls shows that the calls run ahead of it.
RUN_AHEAD = 1.5

# Two runs of one job differ by a few percent for reasons that neither trace shows.
RUN_TO_RUN_NOISE = 0.03
# A change this large stands if its interval only excludes zero, as with few steps.
LARGE_CHANGE = 0.15
SAME_WITHIN = 0.05
CONFIDENCE = 0.95
# Hosts that share no collectives are worth a note when their steps differ by this factor.
UNEVEN_HOSTS = 1.3
# The median hides stalls once the mean is this much larger.
UNEVEN_STEPS = 1.3
