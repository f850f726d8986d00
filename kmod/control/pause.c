// SPDX-License-Identifier: GPL-2.0-only
/*
 * When CPUs are paused: once after loading, in packages that have not shown their
 * idle power, and in a calibration. pause_plan.h says which and for how long, and
 * pause_cpus.c does it. Attribution sees a pause as it sees any idleness.
 */
#include <linux/etop.h>
#include <linux/kthread.h>
#include <linux/moduleparam.h>
#include <linux/netlink.h>

#include "attribute/pause_plan.h"
#include "base/lock.h"
#include "record/tick.h"
#include "sources/source.h"
#include "pause.h"
#include "pause_cpus.h"
#include "round.h"

static bool pause_unasked = true;
module_param_named(pause, pause_unasked, bool, 0444);
MODULE_PARM_DESC(
	pause,
	"Measure the idle power of a busy package once after loading, by pausing its CPUs for under 100 ms in all (default 1)");

static struct task_struct *conductor __ro_after_init;

/* Guards @order. Taken in process context, also inside etop_mutex. */
static DEFINE_SPINLOCK(order_lock);

/* The calibration that was asked for. It ends with the socket that asked. */
static struct {
	s64 duration; /* 0 if there is none */
	s64 end; /* 0 until it has begun */
	bool taken; /* by the conductor */
	const struct net *net; /* a key only */
	u32 port;
} order;

static unsigned int count_stoppable(const struct etop_package *package)
{
	unsigned int count = 0, id;

	for_each_cpu(id, &package->housekeeping)
		count += etop_pausers_may_stop(id);
	return count;
}

const char *etop_pause_obstacle(const struct etop_source *source)
{
	lockdep_assert_held(&etop_mutex);

	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		return "nothing is paused on a PREEMPT_RT kernel; let the machine idle, or load etop with floor_cpu_mw";
	if (etop_source_ops->pause_obstacle)
		return etop_source_ops->pause_obstacle;
	if (!count_stoppable(&source->package))
		return "isolated CPUs are never paused; let them idle, or load etop with floor_cpu_mw";
	if (hrtimer_resolution > NSEC_PER_USEC)
		return "the kernel's timers are too coarse to end a pause in time; let the machine idle, or load etop with floor_cpu_mw";
	if (etop_tick_ns > ETOP_PAUSE_MAX_PERIOD_NS)
		return "the module samples too seldom to see a pause; load etop with hz=1000";
	if (!etop_counter_shows_pauses(&source->attrib))
		return "the energy counter moves too seldom to show a pause; let the machine idle, or load etop with floor_cpu_mw";
	return NULL;
}

/* Returns how many CPUs will pause. */
static unsigned int enlist(bool even_if_known)
{
	struct etop_source *source;
	unsigned int count = 0;

	rt_mutex_lock(&etop_mutex);
	etop_round_now();
	for_each_source(source) {
		const struct etop_package *package = &source->package;
		unsigned int cpus = count_stoppable(package), rank = 0, id;

		if (etop_pause_obstacle(source) ||
		    (!even_if_known &&
		     etop_attrib_knows_idle_power(&source->attrib)))
			continue;
		for_each_cpu(id, &package->housekeeping)
			if (rank < cpus && etop_pausers_may_stop(id))
				etop_pausers_enlist(id, rank++, cpus);
		count += rank;
	}
	rt_mutex_unlock(&etop_mutex);
	return count;
}

static void see_through(s64 end, bool (*is_off)(void))
{
	if (end < 0)
		pr_err("cannot pause CPUs: error %lld\n", end);
	else
		etop_pausers_watch(end, is_off);
	etop_pausers_stop();
}

static void measure_idle_power(void)
{
	ktime_t wake_at = ktime_get_ns() + ETOP_PAUSE_GRACE_NS;
	unsigned int count;

	do {
		set_current_state(TASK_IDLE);
		if (kthread_should_stop()) {
			__set_current_state(TASK_RUNNING);
			return;
		}
	} while (schedule_hrtimeout(&wake_at, HRTIMER_MODE_ABS));

	count = enlist(false);
	if (!count)
		return;
	pr_info("pausing %u CPU%s for under 100 ms to measure the idle power; pause=0 forbids this\n",
		count, count == 1 ? "" : "s");
	see_through(etop_pausers_start(0), kthread_should_stop);
}

/* Returns the duration of a new order, or 0. */
static s64 take_order(void)
{
	s64 duration;

	spin_lock(&order_lock);
	duration = order.duration;
	order.taken = duration;
	spin_unlock(&order_lock);
	return duration;
}

static bool is_called_off(void)
{
	return !READ_ONCE(order.taken) || kthread_should_stop();
}

/* Leaves alone an order that has replaced the one taken. */
static void update_order(s64 duration, s64 end)
{
	spin_lock(&order_lock);
	if (order.taken) {
		order.duration = duration;
		order.end = end;
	}
	spin_unlock(&order_lock);
}

static void calibrate(s64 duration)
{
	if (enlist(true)) {
		s64 end = etop_pausers_start(duration);

		update_order(duration, end);
		see_through(end, is_called_off);
	}
	update_order(0, 0);
}

static int conduct(void *unused)
{
	s64 duration;

	if (pause_unasked)
		measure_idle_power();
	for (;;) {
		set_current_state(TASK_IDLE);
		if (kthread_should_stop())
			break;
		duration = take_order();
		if (!duration) {
			schedule();
			continue;
		}
		__set_current_state(TASK_RUNNING);
		calibrate(duration);
	}
	__set_current_state(TASK_RUNNING);
	return 0;
}

/* A calibration goes ahead if it can work on any package. */
static const char *machine_obstacle(void)
{
	struct etop_source *source;
	const char *obstacle = NULL;

	for_each_source(source) {
		if (cpumask_empty(&source->package.online))
			continue;
		obstacle = etop_pause_obstacle(source);
		if (!obstacle)
			break;
	}
	return obstacle;
}

static bool place_order(struct genl_info *info, s64 duration)
{
	bool vacant;

	spin_lock(&order_lock);
	vacant = !order.duration;
	if (vacant) {
		order.duration = duration;
		order.end = 0;
		WRITE_ONCE(order.taken, false);
		order.net = genl_info_net(info);
		order.port = info->snd_portid;
	}
	spin_unlock(&order_lock);
	return vacant;
}

int etop_serve_calibrate(struct sk_buff *skb, struct genl_info *info)
{
	const struct nlattr *attr = info->attrs[ETOP_A_CALIBRATION_NS];
	u64 duration = attr ? nla_get_u64(attr) : 0;
	const char *obstacle = machine_obstacle();

	/* Less would leave no room for the three pauses that measure idle power. */
	if (duration < (u64)ETOP_CALIBRATION_MIN_S * NSEC_PER_SEC ||
	    duration > (u64)ETOP_CALIBRATION_MAX_S * NSEC_PER_SEC) {
		GENL_SET_ERR_MSG(info, "give a duration within the limits");
		return -EINVAL;
	}
	if (obstacle) {
		if (info->extack)
			info->extack->_msg = obstacle;
		return -EOPNOTSUPP;
	}
	if (!place_order(info, duration)) {
		GENL_SET_ERR_MSG(
			info,
			"a calibration is running already; wait for it, or interrupt it");
		return -EBUSY;
	}
	wake_up_process(conductor);
	return 0;
}

u64 etop_calibration_left_ns(void)
{
	s64 left;

	spin_lock(&order_lock);
	left = order.duration;
	if (order.end && left)
		left = clamp_t(s64, order.end - ktime_get_ns(), 1, left);
	spin_unlock(&order_lock);
	return left;
}

static int on_socket_event(struct notifier_block *block, unsigned long event,
			   void *data)
{
	const struct netlink_notify *socket = data;

	if (event != NETLINK_URELEASE || socket->protocol != NETLINK_GENERIC)
		return NOTIFY_DONE;

	spin_lock(&order_lock);
	if (order.duration && order.net == socket->net &&
	    order.port == socket->portid) {
		order.duration = 0;
		WRITE_ONCE(order.taken, false);
		wake_up_process(conductor);
	}
	spin_unlock(&order_lock);
	return NOTIFY_DONE;
}

static struct notifier_block socket_notifier = {
	.notifier_call = on_socket_event,
};

int __init etop_pause_init(void)
{
	int err;

	conductor = kthread_create(conduct, NULL, "ketop_pause");
	if (IS_ERR(conductor))
		return PTR_ERR(conductor);
	etop_pausers_init(conductor);
	wake_up_process(conductor);
	err = netlink_register_notifier(&socket_notifier);
	if (err)
		kthread_stop(conductor);
	return err;
}

void etop_pause_exit(void)
{
	netlink_unregister_notifier(&socket_notifier);
	kthread_stop(conductor);
}
