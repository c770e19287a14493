// C++'s operator new, with a list of freed blocks for each thread and small size.
//
// RDKit allocates and frees about a thousand small blocks for each molecule. glibc's own cache
// holds seven of a size, and can be enlarged only through the environment, so without this a third
// of an upload's time goes to malloc. Every block is still malloc's, so any thread may free it.
#ifndef SANITIZED // a sanitizer brings its own, and must see each block freed

#include <algorithm>
#include <cstdlib>
#include <new>

namespace {

constexpr size_t STEP = 16, SIZES = 64, MOST_BYTES_A_LIST = 16 << 10;

// A block in list i has i × STEP + 8 bytes, which is a size that glibc rounds to.
size_t list_for(size_t size) {
    return size < (SIZES - 1) * STEP ? std::max<size_t>((size + 7) / STEP, 1) : SIZES;
}

struct Block {
    Block *next;
};

thread_local Block *lists[SIZES];
thread_local size_t held_bytes[SIZES];

// Empties the lists when the thread ends, and makes them look full to any later destructor.
struct Drain {
    ~Drain() {
        for (Block *&list : lists) {
            while (Block *block = list) {
                list = block->next;
                free(block);
            }
        }
        std::fill_n(held_bytes, SIZES, MOST_BYTES_A_LIST);
    }
};

} // namespace

void *operator new(size_t size) {
    size_t index = list_for(size);
    if (index < SIZES && lists[index]) {
        Block *block = lists[index];
        lists[index] = block->next;
        held_bytes[index] -= index * STEP;
        return block;
    }
    if (void *block = malloc(index < SIZES ? index * STEP + 8 : size)) return block;
    throw std::bad_alloc();
}

void operator delete(void *block) noexcept { free(block); }

void operator delete(void *block, size_t size) noexcept {
    size_t index = list_for(size);
    if (!block || index == SIZES || held_bytes[index] >= MOST_BYTES_A_LIST) return free(block);
    static thread_local Drain drain;
    lists[index] = new (block) Block{lists[index]};
    held_bytes[index] += index * STEP;
}

#endif
