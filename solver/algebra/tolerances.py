"""Every tolerance of collision and dynamics, with its unit.

A slop is the overlap that nobody would see on a shape; see `slop_of`. A reach is the distance from
a body's centre to its farthest point, and a thickness is half its least width.
"""

from ..compiling import inline
from .vec import Vec, clamp, length

# Slop
SLOP_SHARE = 2e-3  # of a thickness
LEAST_SLOP, MOST_SLOP = 1e-5, 5e-4  # m
RADIANS_PER_METRE = 10.0  # turns a tolerance on a length into one on an angle


@inline
def slop_of(thickness: float) -> float:
    return clamp(SLOP_SHARE * thickness, LEAST_SLOP, MOST_SLOP)


# Units
EARTH = 9.81  # m/s²
MOST_EARTHS = 10.0  # of gravity, beyond which a scene's unit is taken to be under a metre


@inline
def metre_for(gravity: Vec) -> float:
    """Gravity far beyond any planet's means a smaller unit than the metre, such as a pixel."""
    earths = length(gravity) / EARTH
    return earths if earths > MOST_EARTHS else 1.0


# Time steps
TICK_RATE = 120  # Hz
LONGEST_RUN = 1e5  # s that a shot or one step may last
FINEST = 16  # steps in a tick, at the most
STEP_FALL = 0.012  # reaches that gravity may carry a body from rest in a step
SHORTEST_FALL_STEP = 1 / 480  # s
STEP_SPIN = 0.5  # rad in a step, beyond which a corner's path is too curved to foresee
TOOTHED = 8  # pieces, from which a jointed body may mesh with another as a gear does
STEP_TOOTH = 0.12  # of a piece's reach in a step, or its straight path would meet the next tooth
STEP_WOBBLE = 0.25  # rad in a step, of the nutation of a spinning body that is held or touched
STEP_SWING = 0.3  # rad in a step, about a joint
FASTEST_SPRING = 100.0  # rad/s; anything quicker is a buzz that no frame rate shows

# Trying a step again
SEARCHES = 3  # for contacts in one step, each wider than the last
ASTRAY = 0.1  # thicknesses off the expected path that call for another
FLUNG = 1.5  # reaches off the expected path that halve the step
BOWED = 0.5  # thicknesses by which the path of a pushed body's end may curve in a step
WRENCHED = 0.6  # rad about a joint that halve the step
SUNK, TUNNELLING = 0.1, 0.3  # thicknesses of overlap and of motion that keep a middle outside
FARTHEST = 1e12  # m or rad in a step, beyond which a body has left the range of numbers
CAREFUL_BREAKS = 6  # tries in which only the most overloaded joints break
STRAIN_TIME = 1 / 60  # s over which a breaking load is judged

# Broad phase
BOX_ROOM = 0.15  # reaches around a moving part, within which it is not looked up again
RESTING_MARGIN = 4.0  # slops within which even a pair at rest has contacts
DEFLECTION = 0.05  # of its motion, by which a body may be turned aside unforeseen

# Narrow phase
PARALLEL = 1e-3  # the sine below which two edges give no axis of their own
FACE_PREFERENCE = 2e-5  # of a box's size, by which an edge must beat a face, or normals flicker
FLAT_PRECISION, CURVED_PRECISION = 1e-11, 2e-9  # of the smaller reach, for GJK and EPA
EDGE_ON = 0.05  # the cosine to the normal below which a face has no usable height
FLAT_CAP = 0.9994  # the cosine of 2 degrees, within which a cylinder stands on its whole cap
SIDE_BY_SIDE = 0.9  # the squared cosine above which two capsules may touch at two points
SAME_FACING, SAME_SCORE = 1e-9, 1e-3  # of a cosine and of a point's merit: rounding breaks no tie
SAME_POINT = 0.02  # radii
SAME_PATCH = 0.9998  # the cosine above which a mesh's triangles share a manifold
MOST_POINTS, MOST_MESH_POINTS = 8, 4  # in a manifold; two crossed squares share eight corners
LEVEL_FOLD = 1e-3  # rad, below which two triangles are one plane
ALONG_SURFACE = 0.5  # the sine below which an axis does not tell a triangle's two sides apart
SWEEP_ROUNDS, CAST_ROUNDS = 6, 64
RAY_PRECISION, CAST_PRECISION = 1e-6, 1e-2  # slops short of a surface at which a cast stops
CACHE_DRIFT = 2.0  # slops that a pair may shift and keep its manifolds
CACHE_MOTION = 4.0  # slops in a step, beyond which they are not worth keeping
OUTRUNNING = 0.7  # reaches in a step, beyond which a part's core collides too
CORE_SHARE = 0.4  # of a thickness: the radius of that core

# Overlaps that a pose brought with it
EASING_SPEED = 0.15  # m/s at which a body is worked out of all but its own family
HALFWAY = 1.5  # times the way down out of a floor, up to which a body takes the way up
UNSEEN_OVERLAP = 0.25  # thicknesses, which are left alone
YIELD_ALONG, YIELD_ACROSS = 0.3, 2.0  # thicknesses that yielding bodies may grind into each other

# Friction
PATCH = 0.02  # radii over which even a ball touches, which in time stops its spinning
GRIPPING_SPEED = 0.2  # m/s, below which a face resists sliding and twisting both in full
CREEPING_SPEED = 0.03  # m/s; what rolls slower meets the resistance below, so that it stops
SETTLING_RESISTANCE = 0.004  # a slope
STICTION, STICKING_RATE = 1.5, 0.5  # a resting bearing's extra friction, and the rad/s it fades by

# Bounces
BOUNCE_WORK = 3000  # rounds times blocks; the last round takes all remaining impacts at once
BOUNCE_ROUNDS = 64
WEDGED, STARTS_WEDGED = 10.0, 100.0  # slops of overlap at which a contact no longer bounces
CHATTER = 8.0  # slops in a step; a dull impact that is slower gets no further round
BOUNCE_FIRMNESS = 30.0  # times the usual stiffness, since no next step makes up for what it yields

# Energy
ENERGY_LEEWAY = 0.03  # of an island's motion and springs, that it may have gained from nowhere

# Spin
SLENDER = 0.2  # of its other moments, below which the least makes a body a rod

# Joints
CHORD_LEEWAY = 2.0  # times the speed at which a swing leaves its path, that may be given back
MOST_STIFFENING = 10.0  # masses of its island that a taut joint may add to a body

# Choosing a solver. Newton's cost follows the closed loops in an island's graph.
LOOPS, LOADED_LOOPS, HOISTING_LOOPS = 15, 60, 300
HOISTING = 3000.0  # the ratio of masses from which jointed bodies are a load on a rope
UNEVEN, CRUSHING = 10.0, 40.0  # ratios of mass: in an island, and across a contact
PLOUGHING_SPEED = 2.0  # m/s sideways, from which a heavy body does not bear down

# Newton's method
NEWTON_STEPS = 40
MOST_LENIENCE = 12.0  # steps, after which the two allowances below stop growing
LAST_RELEASE = 24.0  # steps, until which friction still follows a normal that lets go
NEWTON_TOLERANCE = 0.02  # slops in a step, for each step taken: hard cases end sooner
FRICTION_LEEWAY = 0.03  # of friction's limit, for each step taken
STIFFNESS, SOFT_STIFFNESS = 1e3, 20.0  # of a row's damper, in the island's masses
CROWDED_BLOCKS = 50  # from which each stiff contact would cost a Newton step
SCENERY_FIRMNESS = 30.0  # times that, against a driven body, so that a press cannot push through
STIFFEST = 1e9  # masses of the lightest thing on a row: what 64 bits can still factor
MEMORY = 0.995  # of its last force, so that contradicting rows do not build it up for ever
RECOIL = 0.01  # m/s at which that force may spring back
GRIP_MASSES, GRIP_SHARE = 100.0, 0.03  # friction's least damper, and its most, of a rigid row's
CREEP = 0.01  # m/s that takes friction to its limit, between those two

# The soft step
PUSH_SPEED = 1.0  # m/s or rad/s at which an overlap is taken out
PUSH = 0.05  # of an overlap, in a substep
SOFTNESS = 0.04  # of its impulse that a contact forgets in a substep; under half the push, it sways
FRICTION_SHARE = 0.6  # of a slip that one pass takes out; at 1, warm starts make a lattice chatter
COLOURS = 8  # that blocks take in turn
REGION_BLOCKS, MOST_REGIONS = 500, 32  # the fewest in a region that one thread solves
SAG = 2.0  # times force over mass times the substep squared is how far a contact sinks
SUBSTEP_RATE, FALLBACK_RATE = 240.0, 960.0  # Hz: the least, and the least in Newton's stead
FASTEST_RATE, FASTEST_JOINTED_RATE = 1920.0, 720.0  # Hz
MOST_SUBSTEPS = 16  # in a small body's step, where that comes to a faster rate
RATE_MEMORY = 0.25  # s over which a raised rate comes down again
RATE_HOLD = 1.15  # times the rate that is needed, below which it comes down no further
DEEPEST_SAG, DEEPEST_SAG_SLOPS, MEAN_SAG_SLOPS = 2e-3, 20.0, 3.0  # m, slops, slops
SQUEEZE = 100.0  # m/s² that the load passing through a body may give it, before it is braced
BRACE_HOLD = 10.0  # times the mass that it needs, up to which it keeps what it had
MOST_BRACED = 0.1  # of the heaviest body's mass, or of the island's for a body with more than:
HUB_CONTACTS = 24
NEAR_LIMIT = 0.1  # m or rad; a limit that is farther off is left to the projection
STIFFEST_LOCK = 1e6  # masses of the lightest thing on a row

# Projection
PROJECTION_PASSES = 8
JOINT_PULL = 10.0  # m/s or rad/s at which a joint that was already open is closed
LOCK_TOLERANCE, LIMIT_TOLERANCE, CONTACT_TOLERANCE = 0.5, 1.0, 0.5  # slops
SOFT_GIVE, SOFT_ANGULAR_GIVE = 5e-4, 0.026  # m and rad; undoing it would keep a heap trembling
CONTACT_STIFFNESS = 0.1  # of a joint's, so that where both cannot hold the contact gives
LARGEST_TURN = 0.5  # rad in a pass

# Sleep
RESTING_SPEED = 0.01  # m/s, or a small body's reaches in a second
ADRIFT = 1e-3  # of that, for what nothing holds and so never slows down
FALLING = 4e-4  # m/s², or a small body's reaches: an acceleration that a body cannot rest under
FALLING_TIME, FADING_TIME = 0.1, 1.0  # s for which it must last, and in which it must not fade
CRAWL = 1e-5  # m/s or rad/s, above which a servo is still on its way
