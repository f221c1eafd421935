#ifndef GTRACE_TESTS_UNIT_SITES_MODULE_H
#define GTRACE_TESTS_UNIT_SITES_MODULE_H

struct planted_site {
    const void *address;
    int line;
};

#ifdef __cplusplus
extern "C" {
planted_site plant_call();
planted_site plant_guard();
planted_site plant_first_shelf();
planted_site plant_third_shelf();
planted_site plant_long_name();
}
#endif

#endif
