package memory

import (
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Total is the machine's memory in bytes, or less if a control group says so.
func Total() uint64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info)                                                        // fails only on a bad pointer
	return min(uint64(info.Totalram)*uint64(info.Unit), groupLimit(os.DirFS("/"))) //nolint:unconvert // it has 32 bits on some machines
}

// groupLimit is the lowest limit of this process's control groups and their
// ancestors. memory.high counts, as a process above it is slowed to a crawl.
func groupLimit(root fs.FS) uint64 {
	limit := uint64(math.MaxUint64)
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		_, line, _ = strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		switch controllers, group, _ := strings.Cut(line, ":"); {
		case controllers == "":
			limit = min(limit, lowest(root, "sys/fs/cgroup", group, "memory.max", "memory.high"))
		case listsMemory(controllers):
			mount, group := findV1(root, group)
			limit = min(limit, lowest(root, mount, group, "memory.limit_in_bytes"))
		}
	}
	return limit
}

func listsMemory(list string) bool { return slices.Contains(strings.Split(list, ","), "memory") }

// findV1 returns where version 1's memory controller is mounted, and group's
// path below that. A container has only its own part of the hierarchy mounted.
func findV1(root fs.FS, group string) (mount, below string) {
	mounts, _ := fs.ReadFile(root, "proc/self/mountinfo")
	for line := range strings.Lines(string(mounts)) {
		fields := strings.Fields(line)
		if n := len(fields); n >= 10 && fields[n-3] == "cgroup" && listsMemory(fields[n-1]) {
			return fields[4][1:], strings.TrimPrefix(group, fields[3])
		}
	}
	return "sys/fs/cgroup/memory", group
}

func lowest(root fs.FS, mount, group string, files ...string) uint64 {
	limit := uint64(math.MaxUint64)
	for group = path.Join("/", group); ; group = path.Dir(group) {
		for _, file := range files {
			text, _ := fs.ReadFile(root, path.Join(mount, group, file))
			if n, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64); err == nil {
				limit = min(limit, n)
			}
		}
		if group == "/" {
			return limit
		}
	}
}
