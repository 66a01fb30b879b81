# make OUT=folder HIP_PATH=rocm
CXXFLAGS = -std=c++17 -O2 -g1 -fPIC -pthread -Wall -Wextra -Werror -fcf-protection=none \
           -D__HIP_PLATFORM_AMD__ -idirafter $(HIP_PATH)/include
# Both stay loaded, and call their own functions even if the real ones are in the process.
LDFLAGS = -shared -Wl,-Bsymbolic-functions,-z,nodelete,-soname,$(@F)
RUNTIME = devices lanes memory modules streams

all: $(OUT)/libamdhip64.so.6 $(OUT)/libhiprtc.so.6

$(OUT)/libamdhip64.so.6: $(RUNTIME:%=$(OUT)/%.o)
	$(CXX) $(CXXFLAGS) $(LDFLAGS) $^ -ldl -o $@

$(OUT)/libhiprtc.so.6: $(OUT)/hiprtc.o $(OUT)/device.h $(OUT)/lanes.h
	$(CXX) $(CXXFLAGS) $(LDFLAGS) $< -ldl -o $@

$(OUT)/%.o: %.cpp $(wildcard *.h)
	$(CXX) $(CXXFLAGS) -c $< -o $@

$(OUT)/%.h: %.h
	cp $< $@
