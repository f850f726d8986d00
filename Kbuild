# SPDX-License-Identifier: GPL-2.0-only

obj-m := etop.o
etop-y := $(addprefix kmod/, \
	main.o lock.o counters.o signals.o package.o tick.o hotplug.o \
	hooks.o runs.o idle.o accounts.o pool.o books.o cgroups.o billing.o tracing.o \
	standby.o programs.o cost.o names.o probes.o devices.o external.o \
	split.o split_cadence.o split_window.o split_model.o split_levels.o \
	split_filter.o split_silicon.o split_floor.o split_cores.o split_divide.o \
	pause.o pause_cpus.o \
	netlink.o report.o report_machine.o report_tasks.o report_cgroups.o \
	report_probes.o)
etop-$(CONFIG_CGROUPS) += kmod/cgroup_watch.o

# Stable kernels backport API changes, so look at the headers, not the version.
# $(call etop-has,HEADER,TEXT,MACRO)
etop-has = $(if $(shell grep -slF '$(2)' $(srctree)/$(1)),-DHAVE_$(3))

ccflags-y := -I$(src) -I$(src)/include/uapi -include $(src)/kmod/compat.h \
  $(call etop-has,include/linux/hrtimer.h,void hrtimer_setup,HRTIMER_SETUP) \
  $(call etop-has,include/trace/events/task.h,u64 clone_flags,U64_CLONE_FLAGS) \
  $(call etop-has,include/trace/events/sched.h,bool group_dead,EXIT_GROUP_DEAD) \
  $(call etop-has,arch/x86/include/asm/topology.h,max_dies_per_package,MAX_DIES) \
  $(call etop-has,arch/x86/include/asm/msr.h,rdmsrq_safe,RDMSRQ) \
  $(call etop-has,arch/x86/include/asm/cpuid/api.h,cpuid_eax,CPUID_API)
