/* Preloaded into towpath and its gits, this counts each process that is started and each write to the
 * file system. Just before step $KILL_AT it kills the process that takes it and those above it, up to
 * towpath, as a crash would. Towpath's starts and writes count 't', and git's writes 'g'. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int parent_of(int pid) {
    char path[64], stat[512] = {0};
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    int file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY);
    read(file, stat, sizeof stat - 1);
    close(file);
    char *end = strrchr(stat, ')');
    return end ? atoi(end + 4) : 1;
}

static void step(void) {
    int saved = errno, test = atoi(getenv("KILL_BELOW"));
    int file = syscall(SYS_openat, AT_FDCWD, getenv("KILL_STEPS"), O_WRONLY | O_APPEND);
    syscall(SYS_write, file, getppid() == test ? "t" : "g", 1);
    off_t taken = lseek(file, 0, SEEK_CUR);
    close(file);
    if (taken == atol(getenv("KILL_AT"))) {
        int chain[32], length = 0;
        for (int pid = getpid(); pid > 1 && pid != test && length < 32; pid = parent_of(pid)) {
            chain[length++] = pid;
        }
        /* Only processes that the test started are ever killed. */
        if (parent_of(chain[length - 1]) == test) {
            while (length > 0) kill(chain[--length], SIGKILL);
        }
    }
    errno = saved;
}

/* What is outside the home is temporary, and git's log of its own life is no part of the work. */
static void step_on(const char *path) {
    const char *home = getenv("HOME");
    if ((path[0] != '/' || !strncmp(path, home, strlen(home))) && !strstr(path, "/towpath/trace")) step();
}

#define REAL(name) ((typeof(&name))dlsym(RTLD_NEXT, #name))

#define OPEN(name) \
    int name(const char *path, int flags, ...) { \
        va_list rest; \
        va_start(rest, flags); \
        mode_t mode = va_arg(rest, int); \
        va_end(rest); \
        if (flags & O_CREAT) step_on(path); \
        return REAL(name)(path, flags, mode); \
    }
OPEN(open)
OPEN(open64)

ssize_t write(int file, const void *bytes, size_t length) {
    char link[64], path[4096] = {0};
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    if (readlink(link, path, sizeof path - 1) > 0 && path[0] == '/') step_on(path);
    return REAL(write)(file, bytes, length);
}

int rename(const char *from, const char *to) { return step_on(to), REAL(rename)(from, to); }
int unlink(const char *path) { return step_on(path), REAL(unlink)(path); }
int unlinkat(int folder, const char *path, int flags) { return step_on(path), REAL(unlinkat)(folder, path, flags); }
int mkdir(const char *path, mode_t mode) { return step_on(path), REAL(mkdir)(path, mode); }
int rmdir(const char *path) { return step_on(path), REAL(rmdir)(path); }

int posix_spawnp(pid_t *pid, const char *program, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes, char *const arguments[], char *const variables[]) {
    return step(), REAL(posix_spawnp)(pid, program, actions, attributes, arguments, variables);
}
