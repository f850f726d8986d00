// SPDX-License-Identifier: GPL-2.0-only
/* Cgroups are named as people know them, whoever made their paths. */
#define _GNU_SOURCE
#include <errno.h>

#include <etop.h>
#include <kselftest_harness.h>

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define OUTER "ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"
#define UID "6f1c2a90-3b7e-4d55-9a01-c2de4f60718b"
#define UID_ "6f1c2a90_3b7e_4d55_9a01_c2de4f60718b"
#define STATIC_UID "6f1c2a903b7e4d559a01c2de4f60718b"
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
	{ USER "/user.slice/libpod-" ID ".scope/container", "podman", "", "" },
	{ "/system.slice/db.service/libpod-payload-" ID, "podman", "", "" },
	{ "/libpod_parent/libpod-" ID, "podman", "", "" },
	{ "/system.slice/docker-" OUTER ".scope/kubelet.slice"
	  "/kubelet-kubepods.slice/kubelet-kubepods-pod" UID_
	  ".slice/cri-containerd-" ID ".scope",
	  "containerd", UID, "" },
	{ "/machine.slice/machine-qemu\\x2d7\\x2dweb\\x2d2.scope/libvirt/emulator",
	  "", "", "web-2" },
	{ "/machine/qemu-12-db.example.libvirt-qemu", "", "", "db.example" },

	/* A pod is no container, and neither is a container's monitor. */
	{ POD, "", UID, "" },
	{ "/docker/" OUTER "/kubepods/pod" UID, "", UID, "" },
	{ "/machine.slice/libpod-conmon-" ID ".scope", "", "", "" },
	{ POD "/crio-conmon-" ID ".scope", "", UID, "" },

	{ "/", "", "", "" },
	{ "", "", "", "" },
	{ "/batch/" ID, "", "", "" },
	{ "/docker/0123456789ab", "", "", "" },
	{ "/docker/" ID "0", "", "", "" },
	{ "/podcasts", "", "", "" },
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

TEST(the_innermost_unit_counts)
{
	EXPECT_STREQ("ssh.service", unit_of("/system.slice/ssh.service"));
	EXPECT_STREQ("system.slice", unit_of("/system.slice"));
	EXPECT_STREQ("udev.service",
		     unit_of("/system.slice/udev.service/udev"));
	EXPECT_STREQ("app-firefox-12.scope",
		     unit_of(USER "/app.slice/app-firefox-12.scope"));
	EXPECT_STREQ("cpu.service", unit_of("/system.slice/_cpu.service"));
	EXPECT_STREQ("", unit_of("/batch/job.7"));
}

TEST(a_path_of_any_length_is_safe)
{
	static char path[4 * ETOP_PATH_MAX];

	memset(path, 'x', sizeof(path) - 1);
	sprintf(path + sizeof(path) - sizeof("/a.scope"), "/a.scope");
	EXPECT_STREQ("a.scope", unit_of(path));
	EXPECT_STREQ("an error", unit_of(NULL));
	EXPECT_EQ(EINVAL, errno);
}

TEST_HARNESS_MAIN
