// SPDX-License-Identifier: GPL-2.0-only
/* Prints a seed for module.c: a small machine's replies to every command. */
#include <stdio.h>

#include <linux/etop.h>
#include <netlink/attr.h>
#include <netlink/genl/genl.h>

#define FAMILY 40
#define MOMENTS 3
#define SECOND UINT64_C(1000000000)
#define JOULE UINT64_C(1000000)

#define U32(name, value) nla_put_u32(message, ETOP_A_##name, value)
#define U64(name, value) nla_put_u64(message, ETOP_A_##name, value)
#define TEXT(name, value) nla_put_string(message, ETOP_A_##name, value)
#define NEST(name)                                                         \
	for (struct nlattr *nest = nla_nest_start(message, ETOP_A_##name); \
	     nest; nla_nest_end(message, nest), nest = NULL)

static struct nl_msg *message;
static uint64_t moment; /* all values grow with it */

static void begin(enum etop_cmd command)
{
	message = nlmsg_alloc();
	genlmsg_put(message, 0, 0, FAMILY, 0, 0, command, ETOP_GENL_VERSION);
	if (!command)
		return;
	U64(NOW_NS, moment * SECOND);
	U64(BILLED_NS, moment * SECOND);
	U64(METERED_NS, moment * SECOND);
}

static void print(void)
{
	const struct nlmsghdr *header = nlmsg_hdr(message);
	const struct genlmsghdr *generic = nlmsg_data(header);
	struct nlattr frame = { NLA_HDRLEN + header->nlmsg_len, generic->cmd };

	fwrite(&frame, sizeof(frame), 1, stdout);
	fwrite(header, header->nlmsg_len, 1, stdout);
	nlmsg_free(message);
}

static void put_energy(int type, uint64_t watts)
{
	struct nlattr *nest = nla_nest_start(message, type);

	U64(ENERGY_CPU, watts * moment * JOULE);
	U64(ENERGY_DRAM, moment * JOULE);
	nla_nest_end(message, nest);
}

static void print_info(void)
{
	begin(ETOP_CMD_GET_INFO);
	U64(INSTANCE, 7);
	U32(HZ, 1000);
	NEST(HEALTH) {
		U64(HEALTH_SAMPLES, 1000);
		U64(HEALTH_MISSED_TICKS, 1);
	}
	NEST(PACKAGE) {
		U32(PACKAGE_INDEX, 0);
		U32(PACKAGE_SOCKET, 0);
		U32(PACKAGE_CPUS, 2);
		U64(PACKAGE_UPDATE_NS, SECOND / 1000);
		put_energy(ETOP_A_PACKAGE_FLOOR_UW, 5);
	}
	print();
}

static void print_totals(void)
{
	begin(ETOP_CMD_GET_TOTALS);
	put_energy(ETOP_A_TOTAL, 20);
	put_energy(ETOP_A_LIVE, 12);
	put_energy(ETOP_A_EXITED, 2);
	put_energy(ETOP_A_IDLE, 5);
	for (int kind = 0; kind <= ETOP_COUNTER_GPU; kind++) {
		NEST(DOMAIN) {
			U32(DOMAIN_KIND, kind);
			U32(DOMAIN_PACKAGE, 0);
			U32(DOMAIN_SOCKET, 0);
			U64(DOMAIN_ENERGY_UJ, (20 - kind) * moment * JOULE);
			U64(DOMAIN_TIME_NS, moment * SECOND);
		}
	}
	print();
}

static void print_tasks(enum etop_cmd command, int count, int phase)
{
	begin(command);
	for (int pid = 1; pid <= count; pid++) {
		NEST(TASK) {
			U64(TASK_ID, pid + 10 * phase);
			U32(TASK_PID, pid);
			U32(TASK_TID, pid);
			U32(TASK_PPID, pid - 1);
			U32(TASK_UID, 0);
			TEXT(TASK_COMM, "task");
			U32(TASK_PHASE, phase);
			U64(TASK_START_NS, 1);
			U64(TASK_RUNTIME_NS, moment * SECOND / 2);
			put_energy(ETOP_A_TASK_ENERGY, 4);
			U64(TASK_UNCERTAINTY_UJ, JOULE);
			U64(TASK_CGROUP_ID, pid);
			if (phase == ETOP_TASK_ENDED) {
				U64(TASK_END_NS, moment * SECOND);
				U64(TASK_SEQ, pid);
				U64(TASK_HEIR_ID, 1);
			} else {
				U64(TASK_CYCLES, moment * SECOND);
				U64(TASK_CLOCKED_NS, moment * SECOND / 2);
			}
		}
	}
	print();
}

static void print_programs(void)
{
	begin(ETOP_CMD_DUMP_PROGRAMS);
	NEST(PROGRAM) {
		U64(PROGRAM_SEQ, 0);
		U64(PROGRAM_ID, 0);
		TEXT(PROGRAM_COMM, "task");
		U32(PROGRAM_UID, 0);
		U64(PROGRAM_PROCESSES, 3);
		U64(PROGRAM_NEXT_EXIT, 3);
		put_energy(ETOP_A_PROGRAM_ENERGY, 12);
	}
	print();
}

static void print_cgroups(enum etop_cmd command, int count, int phase)
{
	begin(command);
	for (int id = 1; id <= count; id++) {
		NEST(CGROUP) {
			U64(CGROUP_ID, id + 10 * phase);
			U64(CGROUP_PARENT_ID, id - !phase);
			TEXT(CGROUP_PATH, id == 1 ? "/" : "/ssh.service");
			U32(CGROUP_PHASE, phase);
			put_energy(ETOP_A_CGROUP_ENERGY, 14 / id);
		}
	}
	print();
}

static void print_counters(void)
{
	begin(ETOP_CMD_DUMP_CORES);
	for (int cpu = 0; cpu < 2; cpu++) {
		NEST(CORE) {
			U32(CORE_CPU, cpu);
			U32(CORE_PACKAGE, 0);
			U32(CORE_TYPE, cpu);
			U64(CORE_ENERGY_UJ, JOULE);
		}
	}
	print();
	begin(ETOP_CMD_DUMP_SAMPLES);
	for (int i = 0; i < 3; i++) {
		NEST(SAMPLE) {
			U64(SAMPLE_SEQ, i);
			U64(SAMPLE_TIME_NS, SECOND / 2 + i * SECOND / 1000);
			U64(SAMPLE_PACKAGE_UJ, i * JOULE / 50);
		}
	}
	print();
}

static void print_devices(void)
{
	static const char *const names[] = { "cpu-0", "cpu-0-die-1",
					     "cpu-1,gpu-1", "system" };

	begin(ETOP_CMD_DUMP_PROBES);
	for (int i = 0; i < 4; i += 3) {
		NEST(PROBE) {
			U32(PROBE_NUMBER, i);
			TEXT(PROBE_NAME, i ? "battery" : "msr");
			TEXT(PROBE_DEVICES, names[i]);
			U32(PROBE_STATE, ETOP_PROBE_ACTIVE);
			U64(PROBE_STORED_UJ, JOULE);
		}
	}
	print();
	begin(ETOP_CMD_DUMP_DEVICES);
	for (int i = 0; i < 4; i++) {
		NEST(DEVICE) {
			U64(DEVICE_SEQ, i);
			TEXT(DEVICE_NAMES, names[i]);
			U32(DEVICE_CLASS, i < 2 ? 0 : 3);
			U64(DEVICE_ENERGY_UJ, JOULE);
			U32(DEVICE_PROBE, i);
			U64(DEVICE_TIME_NS, SECOND / 2);
			U64(DEVICE_POWER_UW, JOULE);
		}
	}
	print();
}

int main(void)
{
	begin(ETOP_CMD_UNSPEC);
	nla_put_u16(message, CTRL_ATTR_FAMILY_ID, FAMILY);
	print();

	moment = 1;
	print_info();
	print_counters();
	print_devices();
	print_tasks(ETOP_CMD_GET_PROCESS, 1, ETOP_TASK_ALIVE);
	print_tasks(ETOP_CMD_GET_THREAD, 1, ETOP_TASK_ALIVE);
	print_tasks(ETOP_CMD_DUMP_THREADS, 1, ETOP_TASK_ALIVE);
	print_tasks(ETOP_CMD_DUMP_EXITS, 2, ETOP_TASK_ENDED);
	print_programs();
	print_cgroups(ETOP_CMD_GET_CGROUP, 1, ETOP_TASK_ALIVE);
	print_cgroups(ETOP_CMD_DUMP_CGROUPS, 2, ETOP_TASK_ALIVE);
	print_cgroups(ETOP_CMD_DUMP_REMOVALS, 1, ETOP_TASK_ENDED);
	begin(ETOP_CMD_CREATE_PROBE);
	U32(NUMBER, 4);
	print();
	for (; moment <= MOMENTS; moment++) {
		print_totals();
		if (moment < MOMENTS)
			print_tasks(ETOP_CMD_DUMP_PROCESSES, 2,
				    ETOP_TASK_ALIVE);
	}
	return fclose(stdout);
}
