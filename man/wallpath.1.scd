wallpath(1)

# NAME

wallpath - explain why a program was slow

# SYNOPSIS

*wallpath why* [_option_...] _target_ | [_file_]++
*wallpath record* [_option_...] _target_++
*wallpath report* _view_ [_option_...] _target_ | [_file_]++
*wallpath export --format* _format_ [*-o* _out_] [_file_]++
*wallpath sql* [_option_...] [_file_] _query_++
*wallpath diff* [_option_...] _before_ _after_++
*wallpath info* | *verify* | *replay* [_file_]++
*wallpath stat* [*-e* _events_] [*-I* _interval_] _target_++
*wallpath stat* *--check -e* _events_ | *--list* [_word_] | *--import* _file_++
*wallpath doctor*

# DESCRIPTION

wallpath records an unmodified program with eBPF, follows its waits across
threads and processes, and names the cause of its run time. Recording needs
Linux 6.1 or later with BTF, and root or CAP_BPF with CAP_PERFMON. A recording
can be read on any machine, with no privileges and no binaries.

_file_ defaults to _wallpath.data_. Durations take units: *250ms*, *1.5s*, *2m*.
Flags may stand anywhere before *--*.

# COMMANDS

*why*
	Explains the subject's time by its critical path. *--html* _file_ also writes
	one page with the answer, a timeline, flame graphs and tables, which needs no
	network. *export --format html* writes the same page.

*record*
	Only records.

*report* _view_
	Shows *path* (every cause), *states* (each thread's time), *cpu*, *waits*,
	*runqueue*, *locks*, *syscalls*, *counters* or *spans*.

*export*
	Writes a recording in another format. *--format perfetto* gives a timeline.
	*pprof* and *folded* give stacks weighted in nanoseconds, of *--view path* (the
	default), *cpu* or *waits*. *sqlite* and *jsonl* give every table and event.
	Without *-o* it writes to standard output, but nothing binary to a terminal.

*sql* _query_
	Runs one read-only query, in SQLite's dialect. The main tables are *threads*,
	*intervals*, *wakeups*, *stacks*, *samples* and *critical_path*;
	*SELECT name FROM sqlite_schema* lists them all.

*diff* _before_ _after_
	Shows which causes grew and shrank, matched by program, kind and function.
	*--html* _file_ also writes a differential flame graph. With *--fail-over*
	_limit_ (*10%*, *10* or *250ms*) it fails if the run time grew by more, or if
	either recording ends before its command does, or if the second command
	failed and the first did not end in the same way.

*info*
	Shows a recording's target, machine, budgets, quality and threads. *--machine*
	describes this machine and its budgets instead, or with *=*_root_ the one whose
	/proc and /sys are under _root_.

*verify*
	Checks a recording. It fails if that is damaged or was cut short, or if its
	sequence numbers do not rise, causes do not come first or spans do not close.
	*--same-as* _other_ also compares their span events, times apart, and names the
	first difference.

*replay*
	Prints the events as lines of JSON, at their recorded pace times *--speed*
	(1; *max* for no pauses). *--spans* keeps only the application's.

*stat*
	Counts perf events, with a row for each target and event. It needs no BPF, and
	no root as far as kernel.perf_event_paranoid allows. *-e*, *--event* names the
	events as perf does, and *-I*, *--interval* gives a series. *--check* says whether
	each can be counted, and fails if not. *--list* shows this machine's events.
	*--import* reads what *perf stat* wrote.

*doctor*
	Shows what works on this machine, and how to fix what does not.

# TARGETS

*--* _command_...
	Starts it, and follows its threads and children. Standard input and output are
	the command's, and wallpath's result goes to standard error. Under sudo, it
	runs as the calling user.

*-p* _pid_[,_pid_...], *-t* _tid_[,_tid_...]
	Running processes or threads, and what they start from then on.

*--cgroup* _path_
	Everything in a v1 or v2 cgroup or below it, as tasks come and go. Give its
	folder, or its path under the mount. May be repeated.

*--all*
	Every process that wallpath's pid namespace can see.

A capture ends when the command or the named processes end, after *-d*, or on
Ctrl-C, SIGTERM or SIGHUP. wallpath passes such a signal on to the command, and
otherwise never ends it: after *-d* it answers, and then waits for the command.

# RECORDING OPTIONS

*-o* _file_
	Where to record, with mode 0600 and owned by the user who called sudo. An
	existing file is kept as _file_.old. A symbolic link is refused.

*-d* _duration_
	Stop after this long.

*-F*, *--frequency* _hz_
	Samples a second on each CPU: 499 by default, 0 for none.

*--as-root*
	Under sudo, run the command as root.

*--syscalls*[=_name_,...]
	Also record syscalls, all or those named, that last from *--min* (1ms) to
	*--max*. *report syscalls* with a target implies it.

*--span-function* _binary_:_symbol_
	Make a span of each call of the function. May be repeated. Go programs are
	refused. A call that an exception leaves has no end.

*--scopes* _list_, *--buffer-events* _n_, *--drain-events* _n_, *--wall-clock* on|off, *--deterministic*
	Override the capture options of programs that use *libwallpath*(3).

*--counters* _events_
	Also record the counts of these perf events, every 100ms. *report counters*
	with a target implies the usual ones.

*--btf* _path_
	Relocate the BPF programs by these types. The kernel still needs its own.

# READING OPTIONS

*--json*, *--result* _file_
	Print JSON; write the result to a file.

*--thread* _tid_, *--from* _duration_, *--to* _duration_
	Choose the subject of the critical path. Times count from the recording's start.

*--span* [_scope_:]_name_, *--slowest* _n_, *--request* _id_
	Make spans the subject: the slowest 1% or _n_ of a name, set beside the median,
	or those of one request.

*--pid* _pid_, *--tid* _tid_, *--min* _duration_, *--max* _duration_
	Narrow a view to some threads, or to waits or calls of some length.

*--no-stacks*, *--each*
	Sum over stacks; list single waits.

*--lock* _symbol_|_address_, *--max-waiters* _n_
	Show one lock; flag locks with more than _n_ waiters at once (100).

*--limit* _n_
	Rows of text: 20 by default, 0 for all.

# JSON

Times are integer nanoseconds, and an unknown value is *null*. Pids are as
wallpath's own namespace sees them. Later versions may add keys.

A thread is *{pid, tid, name, command}*. A stack is a list of *{function, module,
file, line}*, innermost first. *quality* has *events*, *events_lost*, *stacks*,
*stacks_complete*, *stacks_inferred*, *stacks_lost*, *long_waits_without_stack*,
*kernel_gaps*, *cut_short* and *damage*.

*why* prints *{schema, wall_ns, subject, causes, quality}*. A cause is *{kind, ns,
inferred_ns, thread, stack, wait, object, waker, ahead, via, via_omitted}*, and
*via* lists *{wait, object, thread, stack}* from the subject to the cause. For spans,
these are summed over those that *spans* lists, and *comparison* sets them beside
the median.

*info* prints *{schema, recording, hardware, budgets, quality, threads}*. The other
commands print *{schema, rows, quality}*, where a row has at least:

*report cpu*
	thread, stack, ns

*report waits*
	thread, stack, wait, object, count, ns, max_ns, waker, waker_stack

*report runqueue*
	thread, count, ns, max_ns, histogram, ahead, throttled_ns, cgroup

*report locks*
	lock, thread, stack, count, ns, min_ns, max_ns, max_waiters, histogram, holders

*report syscalls*
	name, thread, stack, ns, result, errno, start_ns, running_ns, queued_ns,
	blocked_ns, in_progress; beside the rows, *summary* and *filter*

*diff*
	program, kind, function, before_ns, after_ns, delta_ns. Beside the rows are
	before_wall_ns, after_wall_ns, before_quality and after_quality.

*report spans*
	scope, name, kind, count, p50_ns, p90_ns, p99_ns, max_ns, ns, unfinished

*stat*, *report counters*
	target, event, value, unit, status, coverage, start_ns, duration_ns, part,
	note; beside the rows, *totals*, *ratios* and *notes*

# EXIT STATUS

With a command, the status is the command's: 128 + _n_ after signal _n_, 126 if it
cannot be run, 127 if it is not found, and 125 if wallpath fails. Otherwise it is
0, 1 for a failure, and 2 for wrong usage.

# ENVIRONMENT

*NO_COLOR*
	Turns off colour, which appears only on a terminal.

*TMPDIR*
	Where *sql* and *export --format sqlite* build their database.

*WALLPATH_BPF_LOG*
	Shows libbpf's messages and the verifier's log.

*SUDO_UID*, *SUDO_GID*
	The user who runs the command and owns the files.

# LIMITS

The scheduler says who ended a wait, but not since when that thread was the
obstacle. Work that overlaps a busy worker can be blamed when the worker hands
over its result through a socket, or after only a short wait. Spinning and
polling wake nobody, so they show as CPU and timer time, and not as whatever
they wait for.

Python frames are read from CPython 3.10 to 3.13. Generated code is named from
_/tmp/perf-PID.map_ as the process sees it, if that is a regular file of the
process's user or of root. Otherwise frames are native or unnamed, and reports
say why.

A recording holds command lines, paths and peers' addresses, but no stack memory
and no environment.

# EXAMPLES

```
sudo wallpath why -- make -j8
sudo wallpath report locks -p "$(pidof postgres)" -d 10s
wallpath export --format folded --view waits -o waits.folded
```
