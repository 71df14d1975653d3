#include "platform/linux/gate/system_calls.hpp"
#include "policy/text.hpp"

namespace sbx {

// Left out on purpose, and not reported, since programs probe for them and fall back: io_uring_* (unseen by
// the gate), clone3 (its flags are in memory) and landlock_* (opens that the gate performs would pass a
// command's own wall).
std::vector<std::string> passed_calls() {
  return split(
      // Through a descriptor that was judged when it was opened
      "read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek close close_range dup "
      "dup2 dup3 flock fsync fdatasync sync syncfs sync_file_range ftruncate fallocate fadvise64 readahead "
      "sendfile splice tee vmsplice copy_file_range getdents getdents64 io_setup io_destroy io_submit "
      "io_cancel "
      "io_getevents io_pgetevents accept accept4 recvfrom recvmsg recvmmsg shutdown getsockname getpeername "
      "getsockopt "
      // Names and metadata, which are no secret
      "stat lstat fstat newfstatat statx statfs fstatfs ustat access faccessat faccessat2 readlink "
      "readlinkat "
      "chdir fchdir getcwd getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr name_to_handle_at "
      "inotify_init inotify_init1 inotify_add_watch inotify_rm_watch uname sysinfo sysfs getcpu getrandom "
      "getpriority ioprio_get sched_getparam sched_getscheduler sched_getaffinity sched_getattr "
      "sched_get_priority_max sched_get_priority_min sched_rr_get_interval getpgid getsid capget "
      // The caller's own memory
      "brk mmap munmap mremap mprotect msync mincore madvise mlock mlock2 munlock mlockall munlockall mbind "
      "set_mempolicy set_mempolicy_home_node get_mempolicy remap_file_pages membarrier memfd_create "
      "memfd_secret "
      "pkey_alloc pkey_free pkey_mprotect shmdt "
      // The caller's own process. With no capabilities, its ids cannot change
      "fork vfork exit exit_group wait4 waitid getpid getppid gettid getpgrp setpgid setsid getuid geteuid "
      "getgid getegid getresuid getresgid getgroups setuid setgid setreuid setregid setresuid setresgid "
      "setfsuid setfsgid setgroups capset getrlimit setrlimit getrusage times personality arch_prctl "
      "modify_ldt "
      "set_thread_area get_thread_area set_tid_address set_robust_list rseq restart_syscall sched_yield "
      // Landlock keeps these to the run
      "get_robust_list kcmp pidfd_getfd process_madvise process_mrelease "
      // Signals to itself, waiting and time
      "rt_sigprocmask rt_sigreturn rt_sigpending rt_sigtimedwait rt_sigsuspend sigaltstack signalfd "
      "signalfd4 "
      "pause alarm getitimer setitimer nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday "
      "time "
      "adjtimex clock_adjtime timer_create timer_settime timer_gettime timer_getoverrun timer_delete "
      "timerfd_create timerfd_settime timerfd_gettime futex futex_waitv poll ppoll select pselect6 "
      "epoll_create "
      "epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2 eventfd eventfd2 pipe pipe2",
      ' ');
}

}  // namespace sbx
