# The page's sources are compiled in as text. The scripts are joined in this order.
function(amp_embed_page_part extension)
  set(text "")
  foreach(name IN LISTS ARGN)
    set(path ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${name}.${extension})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} part)
    string(APPEND text "${part}")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/amp/Accuracy/Page.${extension}.inc
    CONTENT "R\"page(@text@)page\"\n" @ONLY)
endfunction()

amp_embed_page_part(html page)
amp_embed_page_part(css page)
amp_embed_page_part(js common ops layout graph charts table details main)
