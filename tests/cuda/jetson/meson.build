# Whole pipelines, on a plugin of stand-ins that only these tests find.
jetson_plugin = shared_module('gstnvmmstandin', 'elements.c',
  dependencies : [surfaces_dep, gst_base_dep])

jetson_env = test_env + standin_pose_envs['orin'] + standin_nvmm_env + [
  'GST_PLUGIN_PATH=' + meson.build_root() / 'gst' + ':' + meson.current_build_dir(),
  'GST_REGISTRY=' + meson.current_build_dir() / 'registry.bin',
]
common = {'env' : jetson_env, 'suite' : 'standin', 'timeout' : 300,
  'depends' : test_depends + [jetson_plugin]}

# They start programs themselves, without the emulator.
if not meson.is_cross_build()
  test('check-camera', python, args : files('../../../tools/check-camera'), kwargs : common)
  test('example-camera-orin', python, args : [files('camera.py'), examples['camera']],
    kwargs : common)
endif
