#define FACTOR 6

#ifdef __cplusplus
extern "C"
#endif
int sum(int count);
