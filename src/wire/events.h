/*
 * Every event and field of a recording, declared once. The structs, the encoder, the decoder and
 * the schema that each recording carries all derive from these lists.
 *
 * Readers match events and fields by name, so both may be added anywhere but never renamed. A
 * field that a recording lacks reads as 0 or as empty. Every event also has a time.
 *
 * A field is a UINT, an INT or a TEXT (any bytes). Threads, modules, frames, names and stacks
 * are referred to by their ids, which are never 0: that stands for none, or unknown.
 */
#pragma once

/* clang-format off */

/* A DEFINITION describes the recording; an ACTIVITY is something that the target did. */
#define WIRE_EVENTS(EVENT)             \
	EVENT(start, DEFINITION)       \
	EVENT(property, DEFINITION)    \
	EVENT(stop, DEFINITION)        \
	EVENT(loss, DEFINITION)        \
	EVENT(name, DEFINITION)        \
	EVENT(module, DEFINITION)      \
	EVENT(frame, DEFINITION)       \
	EVENT(symbol, DEFINITION)      \
	EVENT(stack, DEFINITION)       \
	EVENT(object, DEFINITION)      \
	EVENT(futex, DEFINITION)       \
	EVENT(span_source, DEFINITION) \
	EVENT(label, DEFINITION)       \
	EVENT(span_begin, ACTIVITY)    \
	EVENT(span_end, ACTIVITY)      \
	EVENT(instant, ACTIVITY)       \
	EVENT(counter, ACTIVITY)       \
	EVENT(epoch, ACTIVITY)         \
	EVENT(gil, DEFINITION)         \
	EVENT(perf_count, DEFINITION)  \
	EVENT(thread, ACTIVITY)        \
	EVENT(exec, ACTIVITY)          \
	EVENT(rename, ACTIVITY)        \
	EVENT(exit, ACTIVITY)          \
	EVENT(leave, ACTIVITY)         \
	EVENT(context_switch, ACTIVITY) \
	EVENT(migrate, ACTIVITY)       \
	EVENT(throttle, ACTIVITY)      \
	EVENT(wait_stack, ACTIVITY)    \
	EVENT(waker_stack, ACTIVITY)   \
	EVENT(syscall_filter, DEFINITION) \
	EVENT(syscall_stack, ACTIVITY) \
	EVENT(syscall, ACTIVITY)       \
	EVENT(sample, ACTIVITY)

/* The first event. */
#define WIRE_start(FIELD)                                                         \
	FIELD(UINT, target)	 /* enum target_kind */                           \
	FIELD(TEXT, description) /* the target, as the user would write it */     \
	FIELD(UINT, command_pid) /* of a command that wallpath started */         \
	FIELD(UINT, sample_period_ns)                                             \
	FIELD(UINT, realtime_ns) /* the wall clock at this event's time */

/* A fact about the machine or the recorder, such as "hardware.cpu_model". */
#define WIRE_property(FIELD) \
	FIELD(TEXT, key)     \
	FIELD(TEXT, value)

/* The capture ended. Only definitions and late stacks follow. */
#define WIRE_stop(FIELD) \
	FIELD(UINT, reason) /* enum stop_reason */

#define WIRE_loss(FIELD)                       \
	FIELD(UINT, what) /* enum loss_kind */ \
	FIELD(UINT, is_of_spans) /* so none of the kernel's events is missing */ \
	FIELD(UINT, count)

/* A text that symbols share. */
#define WIRE_name(FIELD) \
	FIELD(UINT, id)  \
	FIELD(TEXT, text)

#define WIRE_module(FIELD)                       \
	FIELD(UINT, id)                          \
	FIELD(UINT, kind) /* enum module_kind */ \
	FIELD(TEXT, path)                        \
	FIELD(TEXT, build_id) /* in hexadecimal */

#define WIRE_frame(FIELD)                                                                  \
	FIELD(UINT, id)                                                                    \
	FIELD(UINT, module)                                                                \
	FIELD(UINT, address) /* as the module's ELF counts; inside the call, for a caller */ \
	FIELD(UINT, function_start) /* from the unwind table */

/* Names a frame, at any time after it. Inlined code has several in a row, innermost first. */
#define WIRE_symbol(FIELD)                  \
	FIELD(UINT, frame)                  \
	FIELD(UINT, function) /* a name */  \
	FIELD(UINT, file)     /* a name */  \
	FIELD(UINT, line)                   \
	FIELD(UINT, callee) /* a name: the imported function that the frame is calling */

/* A stack is its innermost frame and the stack of its caller. */
#define WIRE_stack(FIELD)                                                     \
	FIELD(UINT, id)                                                       \
	FIELD(UINT, caller)                                                   \
	FIELD(UINT, frame) /* 0, with no caller, where the stack was cut */

/* What waits with this `object` wait on. It may come after some of them, or never. */
#define WIRE_object(FIELD)                       \
	FIELD(UINT, id)                          \
	FIELD(UINT, kind) /* enum object_kind */ \
	FIELD(TEXT, name)                        \
	FIELD(UINT, peer_pid) /* of a Unix socket that has an address */

/* Where an address that a thread's process waits on lies. */
#define WIRE_futex(FIELD)                                                            \
	FIELD(UINT, thread)                                                          \
	FIELD(UINT, address)                                                         \
	FIELD(UINT, frame) /* if it may be in a global: its symbol is "NAME+0xOFFSET" */ \
	FIELD(UINT, file)  /* if it is in shared memory: a hash of the inode */      \
	FIELD(UINT, offset)

/*
 * Spans. A source is one program's use of libwallpath: a fork or an exec makes a new one. All the
 * calls that --span-function sees are one more source, whichever process makes them.
 *
 * Under the recorder, `thread` and the times are those of the kernel's events. A file that the
 * library wrote alone has the target TARGET_LIBRARY and no kernel events: each thread has a
 * `thread` event (ORIGIN_ATTACHED, STATE_RUNNING) just before its first use and nothing more, so
 * what it did meanwhile is unknown. If that file is deterministic its `start` is at time 0, its
 * threads are numbered from 1 by first use, and its pids, tids and wall clock are 0.
 *
 * A full buffer gives a `loss` of LOSS_EVENTS and a gap in `sequence`. After a loss, an attach or
 * a fork, an end may lack its begin, and a parent or a cause may be absent. After a loss, a crash
 * or the end of the capture, a begin may lack its end.
 */
#define WIRE_span_source(FIELD)                                                          \
	FIELD(UINT, id)                                                                  \
	FIELD(UINT, kind) /* enum span_source_kind */                                    \
	FIELD(UINT, deterministic)                                                       \
	FIELD(UINT, origin_ns)	 /* when its capture began, on the recording's clock */  \
	FIELD(UINT, realtime_ns) /* the wall clock at `origin_ns`; 0 if that is turned off */

/* What spans are called. Several labels may have the same texts. */
#define WIRE_label(FIELD)  \
	FIELD(UINT, id)    \
	FIELD(TEXT, scope) \
	FIELD(TEXT, name)

/*
 * What the five events below share.
 *
 * `sequence` rises from 1 in each thread of a source, or, if the source is deterministic, over all
 * its threads, in the order of time. `id` is below 2^53 and unique in its source; outside
 * deterministic mode it starts at random, so a cause that its own source lacks may be found in
 * another. `parent` is the innermost nested span that the thread had open. `request` is inherited
 * from it unless stated. `causes` holds up to 4 ids of earlier events, as little-endian 64-bit
 * numbers: this event could not happen before them.
 */
#define WIRE_SPAN_FIELDS(FIELD) \
	FIELD(UINT, source)     \
	FIELD(UINT, thread)     \
	FIELD(UINT, sequence)   \
	FIELD(UINT, label)      \
	FIELD(UINT, id)         \
	FIELD(UINT, parent)     \
	FIELD(UINT, request)    \
	FIELD(UINT, resource)   \
	FIELD(TEXT, causes)     \
	FIELD(TEXT, payload)

#define WIRE_span_begin(FIELD)  \
	WIRE_SPAN_FIELDS(FIELD) \
	FIELD(UINT, detached) /* it is nobody's parent, and any thread may end it */

/* `id` is that of the begin. `label` and `parent` are 0, and `request` is 0 unless stated. */
#define WIRE_span_end(FIELD) WIRE_SPAN_FIELDS(FIELD)

#define WIRE_instant(FIELD) WIRE_SPAN_FIELDS(FIELD)

#define WIRE_counter(FIELD)     \
	WIRE_SPAN_FIELDS(FIELD) \
	FIELD(INT, value) /* its level from now on */

/* A boundary: an epoch, such as a frame, lasts until the next with its source, scope and name. */
#define WIRE_epoch(FIELD) WIRE_SPAN_FIELDS(FIELD)

/* Where the GIL of a thread's process is, and who was seen to have it. Sent when either changes. */
#define WIRE_gil(FIELD)      \
	FIELD(UINT, thread)  \
	FIELD(UINT, address) \
	FIELD(UINT, size)    \
	FIELD(UINT, holder) /* the latest thread to take it, which may since have let go */

/* What a perf event counted on one target over one interval, which may end after this event's time. */
#define WIRE_perf_count(FIELD)                                                \
	FIELD(TEXT, target)                                                   \
	FIELD(TEXT, event)                                                    \
	FIELD(UINT, status) /* enum counter_status */                         \
	FIELD(UINT, count)  /* made up for the time that was not covered */   \
	FIELD(TEXT, scale)  /* a decimal that turns the count into units */   \
	FIELD(TEXT, unit)                                                     \
	FIELD(UINT, covered_ns) /* of `wanted_ns`, when the target was on a CPU */ \
	FIELD(UINT, wanted_ns)                                                \
	FIELD(UINT, start_ns)                                                 \
	FIELD(UINT, duration_ns)                                              \
	FIELD(TEXT, note) /* why there is no count, or what it leaves out */

/* A thread is seen for the first time, or joins the target. */
#define WIRE_thread(FIELD)                                                  \
	FIELD(UINT, id)                                                     \
	FIELD(UINT, pid) /* 0 if the recorder's namespace cannot see it */  \
	FIELD(UINT, tid)                                                    \
	FIELD(UINT, started_ns)                                             \
	FIELD(TEXT, name)                                                   \
	FIELD(TEXT, command) /* arguments, each ended by a NUL; at attach only */ \
	FIELD(UINT, origin)  /* enum thread_origin */                       \
	FIELD(UINT, creator)                                                \
	FIELD(UINT, state) /* enum thread_state */                          \
	FIELD(UINT, cpu)                                                    \
	FIELD(UINT, syscall) /* as in context_switch, with its arguments */ \
	FIELD(UINT, arg0)                                                   \
	FIELD(UINT, arg1)

#define WIRE_exec(FIELD)                                             \
	FIELD(UINT, thread)                                          \
	FIELD(UINT, tid) /* it changes if the thread was not the main one */ \
	FIELD(TEXT, name)                                            \
	FIELD(TEXT, command)

#define WIRE_rename(FIELD)  \
	FIELD(UINT, thread) \
	FIELD(TEXT, name)

/* The thread begins to exit. It runs on until a switch says that it is dead. */
#define WIRE_exit(FIELD)                          \
	FIELD(UINT, thread)                       \
	FIELD(UINT, status) /* as from wait(2) */ \
	FIELD(UINT, ends_process) /* it called exit_group, or raised or took the fatal signal */

/* The thread left the target's cgroups. */
#define WIRE_leave(FIELD) \
	FIELD(UINT, thread)

/* `prev` leaves the CPU and `next` takes it. The wake-up is that of `next`. */
#define WIRE_context_switch(FIELD)                                                   \
	FIELD(UINT, cpu)                                                             \
	FIELD(UINT, prev) /* 0 for the idle task */                                  \
	FIELD(UINT, next) /* 0 for any task outside the target */                    \
	FIELD(UINT, flags) /* enum switch_flag */                                    \
	FIELD(UINT, state) /* enum thread_state */                                   \
	FIELD(UINT, site)  /* a hash of the user instruction and stack pointers */   \
	FIELD(UINT, syscall) /* 1 + its number in the x86-64 table, or with SYSCALL_COMPAT */ \
	FIELD(UINT, arg0)                                                            \
	FIELD(UINT, arg1) /* only where it tells the kind of wait, as a futex's operation does */ \
	FIELD(UINT, object) /* for a call on a descriptor */                         \
	FIELD(UINT, owner)  /* for a futex: the tid that holds it, if it is a mutex */ \
	FIELD(UINT, priority) /* of `prev`: PRIORITY_BIAS + the kernel's, 120 for nice 0 */ \
	FIELD(UINT, woken_futex) /* if it is not the one that `next` waited on */    \
	FIELD(UINT, wake_source) /* enum wake_source */                              \
	FIELD(UINT, waker)                                                           \
	FIELD(UINT, woken_ago_ns)                                                    \
	FIELD(UINT, late_ns) /* with SWITCH_RECOVERED */

/* A thread that was waiting for a CPU moves to the queue of another. */
#define WIRE_migrate(FIELD) \
	FIELD(UINT, thread) \
	FIELD(UINT, from_cpu)

/* A cgroup's quota held back a thread that is about to run. */
#define WIRE_throttle(FIELD)                \
	FIELD(UINT, thread)                 \
	FIELD(UINT, cgroup) /* an object */ \
	FIELD(UINT, began_ago_ns)           \
	FIELD(UINT, ended_ago_ns)

/* The stack of the wait that began when `thread` left the CPU, `left_ago_ns` before. */
#define WIRE_wait_stack(FIELD)   \
	FIELD(UINT, thread)      \
	FIELD(UINT, left_ago_ns) \
	FIELD(UINT, object) /* with `owner`, for a wait that began before the attach */ \
	FIELD(UINT, owner)       \
	FIELD(UINT, stack)

/* The stack of whoever is waking `thread`. */
#define WIRE_waker_stack(FIELD) \
	FIELD(UINT, thread)     \
	FIELD(UINT, stack)

/* Which syscalls the recording holds. Without this event it holds none. */
#define WIRE_syscall_filter(FIELD)               \
	FIELD(UINT, min_ns)                      \
	FIELD(UINT, max_ns) /* 0 for no bound */ \
	FIELD(TEXT, names)  /* between commas; empty for all */

/* The user stack of the call that `thread` is in. */
#define WIRE_syscall_stack(FIELD) \
	FIELD(UINT, thread)       \
	FIELD(UINT, stack)

/* A call returned, or the capture ended during it. */
#define WIRE_syscall(FIELD)                                     \
	FIELD(UINT, thread)                                     \
	FIELD(INT, number)                                      \
	FIELD(UINT, flags) /* enum call_flag */                 \
	FIELD(UINT, ns)    /* as much of it as was observed */  \
	FIELD(UINT, ended_ago_ns)                               \
	FIELD(INT, result) /* the kernel's: -errno for a failure */

#define WIRE_sample(FIELD)  \
	FIELD(UINT, thread) \
	FIELD(UINT, cpu)    \
	FIELD(UINT, stack)

/* clang-format on */
