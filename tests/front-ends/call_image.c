// Calls the code in the first file with pointers to the other files, as tinygrad's CPU device calls a kernel.

#include <assert.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static void *map(const char *path, int access) {
    int file = open(path, O_RDWR);
    void *contents = mmap(0, lseek(file, 0, SEEK_END), PROT_READ | access, MAP_SHARED, file, 0);
    assert(contents != MAP_FAILED);
    return contents;
}

int main(int count, char **paths) {
    void *buffers[6] = {0};
    assert(count <= 8);
    for (int index = 2; index < count; index++) buffers[index - 2] = map(paths[index], PROT_WRITE);
    void (*kernel)(void *, void *, void *, void *, void *, void *) = map(paths[1], PROT_EXEC);
    kernel(buffers[0], buffers[1], buffers[2], buffers[3], buffers[4], buffers[5]);
}
