// careers: 1500000
#define LEDGERS "earned", "days"
#include "twin.h"

static inline int treasure(uint64_t *rng) {
    int roll = d(rng, 100);
    if (roll <= 20) return 0;
    if (roll <= 35) return d(rng, 6) * 10;
    if (roll <= 48) return (d(rng, 6) + d(rng, 6)) * 10;
    if (roll <= 60) return d(rng, 4) * 100;
    if (roll <= 70) return (d(rng, 4) + d(rng, 4)) * 100;
    if (roll <= 78) return (d(rng, 6) + d(rng, 6) + d(rng, 6)) * 50;
    if (roll <= 85) return d(rng, 10) * 250;
    if (roll <= 91) return (d(rng, 8) + d(rng, 8)) * 200;
    if (roll <= 95) return (d(rng, 6) + d(rng, 6) + d(rng, 6) + d(rng, 6)) * 150;
    if (roll <= 98) return d(rng, 12) * 1000;
    return roll == 99 ? (d(rng, 10) + d(rng, 10)) * 1000 : 50000;
}

static inline void career(uint64_t *rng, double *ledger) {
    int earned = 0, days = 0;
    while (days < 730) days += d(rng, 4) + 5, earned += treasure(rng);
    ledger[0] = earned, ledger[1] = days;
}
