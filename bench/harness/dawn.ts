// What Dawn for Node must be told before it offers all that the adapter can do.

/** Unlocks subgroup matrices, and shader-f16 on NVIDIA. */
export const ALL_FEATURES =
  "enable-dawn-features=allow_unsafe_apis,vulkan_enable_f16_on_nvidia,use_vulkan_memory_model";
