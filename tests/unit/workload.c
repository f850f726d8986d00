// SPDX-License-Identifier: GPL-2.0-only
/* Cgroups are named as people know them, whoever made their paths. */
#define _GNU_SOURCE
#include <errno.h>

#include <etop.h>
#include <kselftest_harness.h>

#include "snapshot/names.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define OUTER "ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"
#define UID "6f1c2a90-3b7e-4d55-9a01-c2de4f60718b"
#define UID_ "6f1c2a90_3b7e_4d55_9a01_c2de4f60718b"
#define STATIC_UID "6f1c2a903b7e4d559a01c2de4f60718b"
#define OTHER_UID "ffffffffffffffffffffffffffffffff"
#define POD_SLICE "kubepods-burstable-pod" UID_ ".slice"
#define POD "/kubepods.slice/kubepods-burstable.slice/" POD_SLICE
#define USER "/user.slice/user-1000.slice/user@1000.service"

struct shape {
	const char *path, *runtime, *pod_uid, *vm;
};

/* Those with a runtime hold the container ID. */
static const struct shape shapes[] = {
	{ "/system.slice/docker-" ID ".scope", "docker", "", "" },
	{ "/docker/" ID, "docker", "", "" },
	{ "/docker/" ID "/init.scope", "docker", "", "" },
	{ POD "/cri-containerd-" ID ".scope", "containerd", UID, "" },
	{ "/system.slice/containerd.service/" POD_SLICE ":cri-containerd:" ID,
	  "containerd", UID, "" },
	{ "/kubepods.slice/kubepods-pod" UID_ ".slice/cri-containerd-" ID
	  ".scope",
	  "containerd", UID, "" },
	{ "/kubepods/besteffort/pod" UID "/" ID, "kubernetes", UID, "" },
	{ "/kubepods/pod" STATIC_UID "/" ID, "kubernetes", STATIC_UID, "" },
	{ POD "/crio-" ID ".scope", "crio", UID, "" },
	{ "/kubepods/burstable/pod" UID "/crio-" ID, "crio", UID, "" },
	{ "/containerd-" ID, "containerd", "", "" },
	{ "/containerd/" ID, "containerd", "", "" },
	{ "/machine.slice/libpod-" ID ".scope", "podman", "", "" },
	{ "/libpod-payload-" ID, "podman", "", "" },
	{ "/libpod_parent/" OUTER "/libpod-" ID, "podman", "", "" },
	{ "/system.slice/nerdctl-" ID ".scope", "nerdctl", "", "" },
	{ "/default/" ID, "containerd", "", "" },
	{ "/libpod_parent/libpod-" ID, "podman", "", "" },
	{ "/kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-pod" UID_
	  ".slice/cri-containerd-" ID ".scope",
	  "containerd", UID, "" },
	{ "/machine.slice/machine-qemu\\x2d7\\x2dweb\\x2d2.scope/libvirt/emulator",
	  "", "", "web-2" },
	{ "/machine/qemu-12-db.example.libvirt-qemu", "", "", "db.example" },
	{ "/qemu.slice/109.scope", "", "", "109" },

	/* A pod is no container, and neither is a container's monitor. */
	{ POD, "", UID, "" },
	{ "/lxc.monitor.red", "", "", "" },
	{ "/lxc.monitor/101", "", "", "" },
	{ "/machine.slice/libpod-conmon-" ID ".scope", "", "", "" },
	{ POD "/crio-conmon-" ID ".scope", "", UID, "" },

	{ "/", "", "", "" },
	{ "", "", "", "" },
	{ "/batch/" ID, "", "", "" },
	{ "/docker/0123456789ab", "", "", "" },
	{ "/docker/" ID "0", "", "", "" },
	{ "/podcasts", "", "", "" },
	{ "/system.slice/109.scope", "", "", "" },
	{ "/machine.slice/machine-builder.scope", "", "", "" },
};

TEST(each_shape_gives_its_container_pod_and_machine)
{
	struct etop_workload named;

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		const struct shape *shape = &shapes[i];

		printf("# %s\n", shape->path);
		ASSERT_EQ(0, etop_name_workload(shape->path, &named,
						sizeof(named)));
		EXPECT_STREQ(shape->runtime, named.runtime);
		EXPECT_STREQ(*shape->runtime ? ID : "", named.container_id);
		EXPECT_STREQ(shape->pod_uid, named.pod_uid);
		EXPECT_STREQ(shape->vm, named.vm);
	}
}

static const char *unit_of(const char *path)
{
	static struct etop_workload named;

	return etop_name_workload(path, &named, sizeof(named)) ? "an error" :
								 named.unit;
}

TEST(a_unit_inside_another_has_both_names)
{
	EXPECT_STREQ("ssh.service", unit_of("/system.slice/ssh.service"));
	EXPECT_STREQ("system.slice", unit_of("/system.slice"));
	EXPECT_STREQ("udev.service",
		     unit_of("/system.slice/udev.service/udev"));
	EXPECT_STREQ("user@1000.service/app-firefox-12.scope",
		     unit_of(USER "/app.slice/app-firefox-12.scope"));
	EXPECT_STREQ("cpu.service", unit_of("/system.slice/_cpu.service"));
	EXPECT_STREQ("", unit_of("/batch/job.7"));
	EXPECT_STREQ("/batch/ann/ssh.service",
		     unit_of("/batch/ann/system.slice/ssh.service"));
	EXPECT_STREQ("machine-builder.scope/payload/ssh.service",
		     unit_of("/machine.slice/machine-builder.scope/payload"
			     "/system.slice/ssh.service"));
}

/* As the viewer groups it. */
static const char *label_of(const char *path)
{
	static char copy[ETOP_PATH_MAX];
	struct etop_workload named;
	char *label;

	etop_name_workload(path, &named, sizeof(named));
	label = workload_label(&named);
	snprintf(copy, sizeof(copy), "%s", label ?: "");
	free(label);
	return copy;
}

TEST(containers_with_names_keep_them_whole)
{
	EXPECT_STREQ("lxc red",
		     label_of("/lxc.payload.red/system.slice/ssh.service"));
	EXPECT_STREQ("lxc shop_web-frontend-2",
		     label_of("/lxc.payload.shop_web-frontend-2/init.scope"));
	EXPECT_STREQ("lxc red", label_of("/lxc.payload/red"));
	EXPECT_STREQ("lxc 101", label_of("/lxc/101/ns/init.scope"));
	EXPECT_STREQ(
		"libvirt-lxc green",
		label_of("/machine.slice/machine-lxc\\x2d77\\x2dgreen.scope"));
	EXPECT_STREQ("libvirt-lxc green",
		     label_of("/machine/lxc-77-green.libvirt-lxc"));
}

TEST(a_container_in_a_delegated_unit_has_its_owners_name)
{
	EXPECT_STREQ("podman user@1000.service/0123456789ab",
		     label_of(USER "/user.slice/libpod-" ID
				   ".scope/container"));
	EXPECT_STREQ("podman db.service/0123456789ab",
		     label_of("/system.slice/db.service/libpod-payload-" ID));
	EXPECT_STREQ("containerd user@1000.service/0123456789ab",
		     label_of(USER POD "/cri-containerd-" ID ".scope"));
}

#define SLURM "/system.slice/slurmstepd.scope"

TEST(slurm_jobs_are_named_in_both_forms)
{
	EXPECT_STREQ("slurm job 123",
		     label_of(SLURM "/job_123/step_batch/user/task_0"));
	EXPECT_STREQ("slurm job sEKNKTV3WPV500",
		     label_of("/hpc.slice/node7_slurmstepd.scope/sEKNKTV3WPV500"
			      "/step_0/slurm"));
	EXPECT_STREQ("slurmstepd.scope", label_of(SLURM "/system"));
	EXPECT_STREQ("slurmstepd.scope", label_of(SLURM "/job_"));
	EXPECT_STREQ("", label_of("/batch/job_123"));

	/* Nobody else can start one. */
	EXPECT_STREQ("slurm job 7", label_of(SLURM "/job_7" SLURM "/job_8"));
	EXPECT_STREQ("user@1000.service/slurmstepd.scope",
		     label_of(USER SLURM "/job_8"));
	EXPECT_STREQ(
		"machine-x_slurmstepd.scope",
		label_of("/machine.slice/machine-x_slurmstepd.scope/job_8"));
}

TEST(a_chosen_name_cannot_take_another_shape)
{
	EXPECT_STREQ("", label_of("/lxc.payload." ID));
	EXPECT_STREQ("", label_of("/lxc.payload." ID ".slice/ssh.service"));
	EXPECT_STREQ("lxc ssh.service", label_of("/lxc/ssh.service"));
	EXPECT_STREQ("", unit_of("/lxc/ssh.service"));
	EXPECT_STREQ("lxc kubepods-pod" STATIC_UID,
		     label_of("/lxc.payload.kubepods-pod" STATIC_UID));
	EXPECT_STREQ("",
		     label_of("/lxc.monitor.kubepods-pod" STATIC_UID ".slice"));
	EXPECT_STREQ("vm web\\x00x",
		     label_of("/machine/qemu-1-web\\x00x.libvirt-qemu"));
	EXPECT_STREQ("vm a\\x2fb",
		     label_of("/machine/qemu-1-a\\x2fb.libvirt-qemu"));
}

/* Cgroups whose children someone other than the host may name. */
static const char *const tenants[] = {
	("/system.slice/docker-" OUTER ".scope"),
	("/docker/" OUTER),
	("/kubepods/pod" OTHER_UID "/" OUTER),
	"/lxc.payload.red",
	"/lxc.payload.blue",
	"/lxc/101",
	"/machine.slice/machine-lxc\\x2d77\\x2dgreen.scope",
	"/machine.slice/machine-builder.scope",
	"/qemu.slice/110.scope",
	"/system.slice/runner.service",
	"/system.slice/slurmstepd.scope/job_7",
	"/system.slice/slurmstepd.scope/job_8",
	USER,
	"/user.slice/user-1001.slice/user@1001.service",
	"/batch/ann",
	"/a.slice/ann",
	"/b.slice/ann",
};

/* Unless it is the tenant's own name, it must not be given anywhere else. */
#define EXPECT_APART(field)                                                  \
	EXPECT_TRUE(                                                         \
		!strcmp(inside.field, own.field) ||                          \
		(*inside.field && strcmp(inside.field, outside.field) != 0)) \
	TH_LOG("%s has %s", path, inside.field)

static void expect_apart(struct __test_metadata *_metadata, const char *tenant,
			 const char *owner, const char *child)
{
	struct etop_workload own, inside, outside;
	char path[ETOP_PATH_MAX];

	etop_name_workload(tenant, &own, sizeof(own));
	sprintf(path, "%s%s", owner, child);
	etop_name_workload(path, &outside, sizeof(outside));
	sprintf(path, "%s%s", tenant, child);
	etop_name_workload(path, &inside, sizeof(inside));
	EXPECT_APART(unit);
	EXPECT_APART(container_id);
	EXPECT_APART(pod_uid);
	EXPECT_APART(vm);
	if (*own.container_id || *own.vm || *own.slurm_job)
		EXPECT_EQ(0, memcmp(&own, &inside, sizeof(own)));
}

TEST(no_tenant_can_take_a_name_from_the_host_or_another_tenant)
{
	for (size_t t = 0; t < ARRAY_SIZE(tenants); t++) {
		for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
			expect_apart(_metadata, tenants[t], "", shapes[i].path);
			for (size_t other = 0; other < t; other++)
				expect_apart(_metadata, tenants[t],
					     tenants[other], shapes[i].path);
		}
	}
}

TEST(a_path_of_any_length_is_safe)
{
	static char path[4 * ETOP_PATH_MAX];

	/* Wherever a name stops fitting, the owner's stands for it. */
	for (int length = 1; length < 3 * ETOP_PATH_MAX; length++) {
		sprintf(path, "/a.scope/%0*d/b.scope", length, 0);
		EXPECT_STREQ(strlen(path + 1) < 256 ? path + 1 : "a.scope",
			     unit_of(path));
	}
	EXPECT_STREQ("an error", unit_of(NULL));
	EXPECT_EQ(EINVAL, errno);
}

TEST_HARNESS_MAIN
