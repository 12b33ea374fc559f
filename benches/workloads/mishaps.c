// careers: 600000
#define LEDGERS "gold", "days", "mishaps"
#include "twin.h"

#define SUFFER(odds, cost, time) \
    if (d(rng, 100) <= odds) mishaps++, gold += (cost) * (d(rng, 20) >= 12 ? 0.5 : 1), days += time

static inline void career(uint64_t *rng, double *ledger) {
    int days = 0, mishaps = 0;
    double gold = 0;
    while (days < 1000) {
        days += 7;
        SUFFER(2, (d(rng, 6) + d(rng, 6)) * 100, d(rng, 4));
        SUFFER(3, d(rng, 8) * 50, (d(rng, 4) + d(rng, 4)));
        SUFFER(1, (d(rng, 6) + d(rng, 6) + d(rng, 6)) * 200, d(rng, 20));
        SUFFER(4, d(rng, 4) * 25, d(rng, 2));
        SUFFER(2, d(rng, 10) * 75, d(rng, 6));
        SUFFER(1, (d(rng, 4) + d(rng, 4) + d(rng, 4) + d(rng, 4)) * 300, (d(rng, 10) + d(rng, 10)));
        SUFFER(5, d(rng, 6) * 10, d(rng, 3));
        SUFFER(3, (d(rng, 8) + d(rng, 8)) * 40, d(rng, 8));
    }
    ledger[0] = gold, ledger[1] = days, ledger[2] = mishaps;
}
