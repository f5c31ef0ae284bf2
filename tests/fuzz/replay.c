/* Gives each named file to a fuzz target, where there is no libFuzzer. */
#include "base/file.h"
#include "trial.h"

int main(int count, char **paths)
{
    trial_is_thorough = true;
    trial_require(count > 1, "there are seeds", paths[0]);
    for (int index = 1; index < count; index++) {
        fprintf(stderr, "%s\n", paths[index]);
        struct buffer bytes = {0};
        const char *problem = file_read(paths[index], MIB, &bytes);
        trial_require(!problem, "a seed can be read", problem);
        LLVMFuzzerTestOneInput((const uint8_t *)buffer_slice(&bytes).data, bytes.size);
        buffer_free(&bytes);
    }
    return 0;
}
