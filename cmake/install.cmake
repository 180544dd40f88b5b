# A wheel has the same layout as any other installation, inside the Python package's folder.
install(TARGETS lanewise RUNTIME_DEPENDENCY_SET carried RUNTIME DESTINATION bin)
install(TARGETS ${LANEWISE_PRELOADED} LIBRARY DESTINATION lib/lanewise)
set_target_properties(${LANEWISE_PRELOADED} PROPERTIES INSTALL_RPATH $ORIGIN)
if(NOT SKBUILD)
  install(DIRECTORY docs/ DESTINATION share/doc/lanewise)
  install(FILES LICENSE README.md DESTINATION share/doc/lanewise)
  return()
endif()

install(TARGETS _core LIBRARY DESTINATION .)
install(FILES ${PROJECT_BINARY_DIR}/python/lanewise/_core.pyi DESTINATION .)

# The wheel carries every library but those of the C and C++ runtimes.
install(RUNTIME_DEPENDENCY_SET carried
  PRE_EXCLUDE_REGEXES "^(ld-linux|liblanewise|lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+|z)\\.so)"
  LIBRARY DESTINATION lib/carried)
file(GLOB notices /usr/share/doc/libfmt[0-9]*/copyright /usr/share/doc/libhwy[0-9]*/copyright /usr/share/doc/libtbb[0-9]*/copyright
  /usr/share/doc/libelf[0-9]*/copyright /usr/share/doc/liblz4-[0-9]*/copyright /usr/share/doc/libzstd[0-9]*/copyright)
foreach(notice IN LISTS notices)
  cmake_path(GET notice PARENT_PATH folder)
  cmake_path(GET folder FILENAME package)
  install(FILES ${notice} DESTINATION lib/carried/licences RENAME ${package}.txt)
endforeach()
set_target_properties(lanewise PROPERTIES INSTALL_RPATH $ORIGIN/../lib/carried)
set_target_properties(${LANEWISE_PRELOADED} PROPERTIES INSTALL_RPATH "$ORIGIN:$ORIGIN/../carried")
set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN/lib/carried)
