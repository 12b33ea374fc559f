// careers: 600000
#define LEDGERS "gold", "days", "ingots"
#include "twin.h"

static inline void career(uint64_t *rng, double *ledger) {
    int gold = 0, days = 0, ingots = 0;
    double heat = 10;
    for (int firing = 0; firing < 150; firing++) {
        int stoked = 0, face;
        do stoked += face = d(rng, 6);
        while (face == 6);
        heat = heat * 0.8 + stoked;
        days += 2;
        if (heat > 35) {
            gold += (d(rng, 6) + d(rng, 6) + d(rng, 6)) * 20, days += d(rng, 10), heat = 0;
            continue;
        }
        int first = d(rng, 20), second = d(rng, 20);
        int made = (first > second ? first : second) + (int)(heat / 5 + 1e-7) >= 18;
        ingots += made, gold += made ? 0 : 5;
    }
    ledger[0] = gold, ledger[1] = days, ledger[2] = ingots;
}
