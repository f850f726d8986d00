// SPDX-License-Identifier: GPL-2.0-only
/*
 * The policy's events do not count a guest's work. QEMU emulates AMD's SVM, so
 * this machine can run a guest of its own.
 *
 * Machines: amd
 */
#include "lib/selftest.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <linux/kvm.h>

#include "lib/policy_rig.h"

#define PAGE 4096
#define RESET_VECTOR 0xfffffff0

static int create_machine(void)
{
	return MUST(ioctl(MUST(open("/dev/kvm", O_RDWR)), KVM_CREATE_VM, 0));
}

static void run_a_guest(void)
{
	static const unsigned char spin[] = { 0xeb, 0xfe };
	char *memory = shared_memory(PAGE);
	struct kvm_userspace_memory_region region = {
		.guest_phys_addr = RESET_VECTOR - RESET_VECTOR % PAGE,
		.memory_size = PAGE,
		.userspace_addr = (uintptr_t)memory,
	};
	int machine = create_machine();

	memcpy(memory + RESET_VECTOR % PAGE, spin, sizeof(spin));
	MUST(ioctl(machine, KVM_SET_USER_MEMORY_REGION, &region));
	MUST(ioctl(MUST(ioctl(machine, KVM_CREATE_VCPU, 0)), KVM_RUN, 0));
	fail("the guest has stopped");
}

static void take_faults(void)
{
	static char page[PAGE] __attribute__((aligned(PAGE)));

	for (;; spin_ms(1)) {
		MUST(madvise(page, PAGE, MADV_DONTNEED));
		(void)*(volatile char *)page;
	}
}

static pid_t start_on(int cpu, void (*work)(void))
{
	pid_t pid = fork_child();

	if (!pid) {
		take_on(&(struct job){
			.cpu = cpu, .cpu_mw = 10000, .dram_mw = 4000 });
		work();
	}
	return pid;
}

/* By its counts, the guest would get a few percent of what the other does. */
TEST(a_guest_pays_for_dram_by_its_run_time)
{
	struct etop_task before[2];
	double watts[2];
	pid_t pids[2];

	if (system("modprobe kvm_amd"))
		fail("cannot load KVM");
	leave_no_policy();
	/*
	 * AMD's own counters have no DRAM, so the CPU poses as Intel's. Before
	 * that, a first machine has KVM turn on SVM.
	 */
	create_machine();
	start_sim("vendor=0 family=6 model=0x3f");
	start_etop("learn=0");
	attach(FAULTS_AS_MISSES);
	pids[0] = start_on(2, run_a_guest);
	pids[1] = start_on(3, take_faults);
	sleep_ms(1000);
	for (int i = 0; i < 2; i++)
		before[i] = process(pids[i]);
	sleep_ms(2000);
	for (int i = 0; i < 2; i++) {
		struct etop_task after = process(pids[i]);

		watts[i] =
			1e3 *
			(double)(after.energy.class_uj[ETOP_CLASS_DRAM] -
				 before[i].energy.class_uj[ETOP_CLASS_DRAM]) /
			(double)(after.runtime_ns - before[i].runtime_ns);
	}
	end_jobs(pids, 2);
	/* The mean verdict also holds kernel threads, which are slow here. */
	EXPECT_NEAR(1000 * watts[1], 1000 * watts[0], 50);
	audit();
}

POLICY_TEST_MAIN
