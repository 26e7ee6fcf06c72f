// The least that a full scan can cost: one lstat for each file, on every core, with the names known.
// Reads paths ended by NUL from standard input, and prints the milliseconds of the best of three passes.
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { BATCH = 64, PASSES = 3 };

static struct file { const char *folder, *name; } *files;
static size_t count;
static atomic_size_t next;

static int by_folder(const void *a, const void *b) {
  const struct file *left = a, *right = b;
  int order = strcmp(left->folder, right->folder);
  return order ? order : strcmp(left->name, right->name);
}

static void read_paths(void) {
  char *path = NULL;
  for (size_t room = 0, length = 0; getdelim(&path, &length, '\0', stdin) > 0; path = NULL) {
    if (count == room && !(files = reallocarray(files, room = 2 * room + 1, sizeof *files))) err(1, "memory");
    char *slash = strrchr(path, '/');
    if (slash) *slash = '\0';
    files[count++] = slash ? (struct file){path, slash + 1} : (struct file){".", path};
  }
  qsort(files, count, sizeof *files, by_folder);
}

static void *stat_files(void *unused) {
  const char *folder = "";
  int fd = -1;
  struct stat stat;
  for (size_t start; (start = atomic_fetch_add(&next, BATCH)) < count;) {
    for (size_t at = start; at < start + BATCH && at < count; at++) {
      if (strcmp(folder, files[at].folder)) {
        close(fd);
        fd = open(folder = files[at].folder, O_PATH | O_DIRECTORY);
      }
      if (fstatat(fd, files[at].name, &stat, AT_SYMLINK_NOFOLLOW)) err(1, "%s/%s", folder, files[at].name);
    }
  }
  close(fd);
  return unused;
}

static double now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

int main(int argc, char **argv) {
  int cores = argc == 2 ? atoi(argv[1]) : 0;
  if (cores < 1) errx(2, "usage: floor <threads>");
  read_paths();
  pthread_t threads[cores];
  double best = 0;
  for (int pass = 0; pass < PASSES; pass++) {
    next = 0;
    double start = now_ms();
    for (int at = 1; at < cores; at++) {
      if (pthread_create(&threads[at], NULL, stat_files, NULL)) errx(1, "cannot start a thread");
    }
    stat_files(NULL);
    for (int at = 1; at < cores; at++) pthread_join(threads[at], NULL);
    double ms = now_ms() - start;
    if (pass == 0 || ms < best) best = ms;
  }
  printf("%f\n", best);
}
