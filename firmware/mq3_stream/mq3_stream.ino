// Streams raw MQ-3 readings for plume_locator, one line per reading:
//
//   $MQ3,<milliseconds since start>,<counts>,<counts>...*<checksum>
//
// The checksum is the XOR of the bytes between $ and *, as two hex digits.
// The board does not calibrate: opening the port resets it, and the air may be full of gas by then.

// One pin per sensor, in the order of the sensor_heights parameter.
const uint8_t SENSOR_PINS[] = {A0, A1};
const unsigned long BAUD_RATE = 9600;  // enough for 10 lines a second with 12 sensors
const unsigned long PERIOD_MS = 100;
const uint8_t READS_AVERAGED = 16;

unsigned long lastLineMs = 0;
uint8_t checksum = 0;

unsigned long readCounts(uint8_t pin) {
  analogRead(pin);  // the first conversion still carries some of the previous pin's charge
  unsigned long sum = 0;
  for (uint8_t i = 0; i < READS_AVERAGED; i++) {
    sum += analogRead(pin);
  }
  return (sum + READS_AVERAGED / 2) / READS_AVERAGED;
}

void sendChecked(const char *text) {
  Serial.print(text);
  for (; *text; text++) {
    checksum ^= *text;
  }
}

void sendField(unsigned long value) {
  char text[12];
  snprintf(text, sizeof text, ",%lu", value);
  sendChecked(text);
}

void setup() {
  Serial.begin(BAUD_RATE);
}

void loop() {
  const unsigned long nowMs = millis();
  if (nowMs - lastLineMs < PERIOD_MS) {
    return;
  }
  lastLineMs = nowMs - (nowMs - lastLineMs) % PERIOD_MS;

  checksum = 0;
  Serial.print('$');
  sendChecked("MQ3");
  sendField(nowMs);
  for (const uint8_t pin : SENSOR_PINS) {
    sendField(readCounts(pin));
  }
  char ending[4];
  snprintf(ending, sizeof ending, "*%02X", checksum);
  Serial.println(ending);
}
