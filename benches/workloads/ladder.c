// careers: 700000
#define LEDGERS "earned", "days"
#include "twin.h"

static const int target[] = {0, 14, 14, 13, 13, 13, 11, 11, 11, 11, 9, 9, 9, 9, 9, 7, 7};
static const double wage[] = {0, 0.5, 2, 2, 4.5, 4.5, 4.5, 9, 9, 9, 9, 22, 22, 22, 22, 22, 60};
static const int weather[] = {0, 9, 9, 9, 7, 7, 7, 7, 7, 7, 7, 6, 6, 6, 6, 6, 6, 6, 5, 5, 5};

static inline void career(uint64_t *rng, double *ledger) {
    int days = 0, level = 1, xp = 0;
    double earned = 0;
    while (days < 1460) {
        int time = weather[d(rng, 20)];
        days += time;
        if (d(rng, 20) >= target[level]) {
            earned += wage[level] * time;
            xp += 25 * level + 20;
            level = xp < 300 ? 1 : xp < 900 ? 2 : xp < 2700 ? 4 : xp < 6500 ? 7 : xp < 14000 ? 11 : 16;
        }
    }
    ledger[0] = earned, ledger[1] = days;
}
