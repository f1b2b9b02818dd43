# Made-up traces, in microseconds. Lane 0 is the PPE and 1 an SPE; 2 is a GPU, and 3 and 4 are its links.
def event($cat; $name; $tid; $ts; $args): {ph: "i", $cat, $name, pid: 0, $tid, $ts, $args};
def slice($cat; $name; $tid; $ts; $dur; $args): event($cat; $name; $tid; $ts; $args) + {ph: "X", $dur};

def spawn($id; $ts; $args): event("spawn"; "t\($id)"; if $args.parent then 1 else 0 end; $ts; {$id} + $args);
def spawn($id; $ts): spawn($id; $ts; {});
def run($id; $ts; $dur; $tid; $args): slice("task"; "t\($id)"; $tid; $ts; $dur; {$id} + $args);
def run($id; $ts; $dur): run($id; $ts; $dur; 1; {});
def wait($ts; $dur; $args):
    slice("wait"; if $args.id then "task" else "all" end; if $args.parent then 1 else 0 end; $ts; $dur; $args);
def wait($ts; $dur): wait($ts; $dur; {});

# The emulator takes a microsecond for each.
def dma($name; $ts; $args): slice("dma"; $name; 1; $ts; 1; {queue: 1, tag: 0, bytes: 100000} + $args);
def dma_wait($ts; $tags): slice("dma_wait"; "dma wait"; 1; $ts; 1; {queue: 1, $tags});

def lane($tid; $kind; $name): {ph: "M", name: "thread_name", pid: 0, $tid, args: {$kind, $name}};
def trace: {
    ceriaTrace: 1,
    otherData: {backend: "spe", policy: "steal", workers: 1, command: (["made-up"] + $ARGS.positional)},
    traceEvents: ([lane(0; "ppe"; "PPE"), lane(1; "spe"; "SPE 0"), lane(2; "gpu"; "GPU 0"),
                   lane(3; "link"; "To GPU 0"), lane(4; "link"; "From GPU 0")] + .)
};
