# SPDX-License-Identifier: GPL-2.0-only

obj-m := etop.o
etop-y := kmod/main.o \
	$(addprefix kmod/attribute/,attribution.o cores.o divide.o filter.o \
		idle_power.o interval.o levels.o model.o silicon.o updates.o) \
	$(addprefix kmod/arch/$(SRCARCH)/,counters.o signals.o) \
	$(addprefix kmod/base/,lock.o pool.o standby.o worker.o) \
	$(addprefix kmod/accounts/,accounts.o cgroups.o programs.o tasks.o \
		tracing.o) \
	$(addprefix kmod/record/,hooks.o idle.o package.o runs.o tick.o) \
	$(addprefix kmod/sources/,builtin.o devices.o external.o names.o \
		probes.o source.o) \
	$(addprefix kmod/control/,hotplug.o pause.o pause_cpus.o round.o) \
	$(addprefix kmod/netlink/,cgroups.o machine.o netlink.o probes.o \
		report.o tasks.o)
etop-$(CONFIG_CGROUPS) += kmod/accounts/cgroup_watch.o

# Stable kernels backport API changes, so look at the headers, not the version.
# $(call etop-has,HEADER,TEXT,MACRO)
etop-has = $(if $(shell grep -slF '$(2)' $(srctree)/$(1)),-DHAVE_$(3))

ccflags-y := -I$(src)/kmod -I$(src)/include/uapi \
  -include $(src)/kmod/base/compat.h \
  $(call etop-has,include/trace/events/sched.h,int prev_state,SWITCH_STATE) \
  $(call etop-has,include/linux/sched/isolation.h,HK_TYPE_TICK,HK_TYPE) \
  $(call etop-has,include/linux/hrtimer.h,void hrtimer_setup,HRTIMER_SETUP) \
  $(call etop-has,include/trace/events/task.h,u64 clone_flags,U64_CLONE_FLAGS) \
  $(call etop-has,include/trace/events/sched.h,bool group_dead,EXIT_GROUP_DEAD) \
  $(call etop-has,arch/x86/include/asm/topology.h,max_dies_per_package,MAX_DIES) \
  $(call etop-has,arch/x86/include/asm/msr.h,rdmsrq_safe,RDMSRQ) \
  $(call etop-has,arch/x86/include/asm/cpuid/api.h,cpuid_eax,CPUID_API)
