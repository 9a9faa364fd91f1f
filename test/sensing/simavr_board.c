// Runs compiled firmware on a simulated Uno, no faster than real time, with its serial output on standard output.
// Usage: simavr_board FIRMWARE.elf A0_MILLIVOLTS [A1_MILLIVOLTS ...]
#include <simavr/avr_adc.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>
#include <simavr/sim_time.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { CLOCK_HZ = 16000000, SUPPLY_MV = 5000, SLICE_US = 10000 };

static void send_byte(avr_irq_t *irq, uint32_t value, void *port) {
  fputc(value, port);
  fflush(port);
}

int main(int argc, char **argv) {
  FILE *port = fdopen(dup(STDOUT_FILENO), "w");
  dup2(STDERR_FILENO, STDOUT_FILENO);  // simavr's own chatter must not reach the port

  elf_firmware_t firmware = {0};
  if (argc < 2 || elf_read_firmware(argv[1], &firmware) != 0) {
    return 1;
  }
  firmware.frequency = CLOCK_HZ;
  avr_t *avr = avr_make_mcu_by_name("atmega328p");
  avr_init(avr);
  avr_load_firmware(avr, &firmware);
  avr->vcc = avr->avcc = avr->aref = SUPPLY_MV;

  uint32_t no_echo = 0;
  avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &no_echo);
  avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT), send_byte, port);
  for (int pin = 0; pin < argc - 2; pin++) {
    avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC0 + pin), atoi(argv[pin + 2]));
  }

  for (;;) {
    const avr_cycle_count_t end = avr->cycle + avr_usec_to_cycles(avr, SLICE_US);
    while (avr->cycle < end) {
      const int state = avr_run(avr);
      if (state == cpu_Done || state == cpu_Crashed) {
        return 2;
      }
    }
    usleep(SLICE_US);
  }
}
