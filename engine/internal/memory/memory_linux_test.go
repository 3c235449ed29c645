package memory

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestControlGroupsLimitMemory(t *testing.T) {
	const unlimitedV1 = "9223372036854771712\n"
	for name, c := range map[string]struct {
		files map[string]string
		want  uint64
	}{
		"no groups": {nil, math.MaxUint64},
		"an ancestor's memory.max": {map[string]string{
			"proc/self/cgroup":             "0::/a/b\n",
			"sys/fs/cgroup/a/b/memory.max": "max\n",
			"sys/fs/cgroup/a/memory.max":   "500\n",
		}, 500},
		"memory.high": {map[string]string{
			"proc/self/cgroup":          "0::/\n",
			"sys/fs/cgroup/memory.max":  "500\n",
			"sys/fs/cgroup/memory.high": "400\n",
		}, 400},
		"version 1 under Slurm": {map[string]string{
			"proc/self/cgroup":    "5:cpu,cpuacct:/other\n4:memory:/slurm/job_7/step_0\n0::/\n",
			"proc/self/mountinfo": "35 25 0:30 / /cgroup/memory rw,nosuid shared:14 - cgroup cgroup rw,memory\n",
			"cgroup/memory/slurm/job_7/step_0/memory.limit_in_bytes": unlimitedV1,
			"cgroup/memory/slurm/job_7/memory.limit_in_bytes":        "300\n",
			"cgroup/memory/other/memory.limit_in_bytes":              "1\n",
		}, 300},
		"version 1 inside a container": {map[string]string{
			"proc/self/cgroup":                                 "4:memory:/docker/abc/inner\n",
			"proc/self/mountinfo":                              "35 25 0:30 /docker/abc /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes":       "300\n",
			"sys/fs/cgroup/memory/inner/memory.limit_in_bytes": "200\n",
		}, 200},
	} {
		root := fstest.MapFS{}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := groupLimit(root); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
