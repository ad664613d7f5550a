package scope

import (
	"strings"

	"goldrun/internal/pattern"
)

// A knownLibrary says how to recognise a kernel or a vendor's library. People keep their own code in and
// beside such checkouts, and call their files queue.c too, so no rule rests on a top folder or a plain name alone.
type knownLibrary struct {
	library
	// paths matches the files that are its own wherever they are, except those that are made to be edited.
	paths, except *pattern.Pattern
	// files matches the names of files that are its own if they define a function that names matches.
	// Where no file is known, names decides alone.
	files, names *pattern.Pattern
	// style matches its other names, which the user's may resemble.
	style *pattern.Pattern
	// marker matches the end of the path of one file, which defines a function that names matches.
	// What comes before it is the top of a checkout, whose folders are the library's.
	marker  *pattern.Pattern
	folders []string
}

// peripherals are the ends of the file names of ST's standard peripheral library, and of those like it.
const peripherals = `(adc|bkp|can|cec|comp|crc|crm|crs|cryp|dac|dbg(mcu)?|dcmi|dma|exti|flash|fmc|fsmc|fwdgt|gpio|hash|i2c|iwdg|misc|pmu|pwr|` +
	`rcc|rcu|rng|rtc|sdio|spi|syscfg|tim(er)?|tmr|usart|wwdgt?)\.c$`

var knownLibraries = []*knownLibrary{
	{
		library: library{key: "FreeRTOS", what: "FreeRTOS"},
		paths: anyOf(`/portable/(GCC|IAR|RVDS|ARMClang|ARMv8M|CCS|MemMang|ThirdParty)/`, `/(portmacro(common)?|freertos_tasks_c_additions)\.h$`, `/mpu_wrappers\w*\.[cSs]$`,
			`/FreeRTOS_(ARP|CLI|DHCP|DNS|ICMP|IP|ND|Routing|Sockets|Stream_Buffer|TCP|UDP)\w*\.c$`),
		files: anyOf(`^(tasks|queue|list|timers|event_groups|stream_buffer|croutine|heap_[1-5]|port|portasm|secure_\w+)\.`),
		names: anyOf(
			`^(xTask(Create(Static|Restricted)?|IncrementTick|GetTickCount\w*|(Resume|Generic|Priority|RemoveFrom|CheckFor)\w+|GetSchedulerState|DelayUntil)|`+
				`vTask(SwitchContext|StartScheduler|Delay|Delete|Suspend(All)?|PlaceOn\w+|MissedYield|\w*SetTimeOutState))$`,
			`^(xQueue(Generic\w+|Receive(FromISR)?|SemaphoreTake|CreateMutex)|vList(Initialise(Item)?|Insert(End)?)|uxListRemove)$`,
			`^x(TimerCreateTimerTask|TimerGenericCommand\w*|EventGroup(Create\w*|SetBits|WaitBits)|StreamBuffer(GenericCreate\w*|Send|Receive)|CoRoutineCreate)$`,
			`^(pvPortMalloc|vPortFree|pxPortInitialiseStack|xPortStartScheduler|vPort(Enter|Exit)Critical|vStartFirstTask|vPortStartFirstTask|SecureContext_\w+)$`),
		style: anyOf(`^(MPU_)?(x|v|ux|pv|px|pc|e|ul|uc)(Task|Queue|List|Timer|Port|EventGroup|StreamBuffer)`, `^(SVC|PendSV|SysTick)_Handler$`),
	},
	{
		library: library{key: "CMSIS-RTOS", what: "the CMSIS-RTOS layer"},
		paths:   anyOf(`/cmsis_os[12]?\.c$`),
	},
	{
		library: library{key: "Zephyr", what: "Zephyr"},
		paths:   anyOf(`/zephyr/(kernel|arch|include)/`, `/include/zephyr/`, `/zephyr/(isr_tables\.c|misc/generated/)`),
		names:   anyOf(`^z_(cstart|impl_k_\w+|arm_\w+|sched_\w+)$`),
		marker:  anyOf(`/kernel/init\.c$`),
		folders: strings.Fields(`arch boards drivers include kernel lib modules soc subsys ../modules/hal ../modules/crypto ../modules/debug
			../modules/fs ../modules/lib/picolibc ../nrfxlib ../nrf/drivers ../nrf/lib ../nrf/subsys`),
	},
	{
		library: library{key: "ThreadX", what: "ThreadX"},
		paths:   anyOf(`/(tx|nx|fx|ux)_port\.h$`),
		files:   anyOf(`^(tx[em]?|nxd?e?|fxe?|uxe?|lx|gxe?)_[a-z0-9]+_\w+\.`),
		names: anyOf(`^_tx[em]?_(thread|timer?|queue|semaphore|mutex|event_flags|block|byte|initialize|trace|misra|module)_`,
			`^_(nxd?e?|fxe?|uxe?|lx|gxe?)_[a-z0-9]+_\w+$`),
	},
	{
		library: library{key: "RTX", what: "RTX"},
		paths: anyOf(`/rtx_(kernel|thread|delay|timer|evflags|mutex|semaphore|memory|mempool|msgqueue|system|lib|evr|core_c\w*)\.[ch]$`,
			`/irq_(armv\d\w+|cm\d\w*|ca)\.[sS]$`, `/(os_systick|RTX_Config|HAL_CM\d?)\.c$`,
			`/rt_(CMSIS|Task|System|List|Event|Mailbox|MemBox|Memory|Mutex|Robin|Semaphore|Time|Timer)\.c$`),
		names: anyOf(`^(osRtx|svcRtx|EvrRtx)[A-Z]`),
	},
	{
		library: library{key: "uC-OS", what: "µC/OS"},
		paths:   anyOf(`/uC-?(CPU|LIB)/`),
		files:   anyOf(`^(os_\w+|ucos_ii)\.`),
		names:   anyOf(`^OS(Init|Start(HighRdy)?|TaskStkInit|Time(Dly|Tick)|(Task|Sem|Mutex|Q|Flag|Mbox|Mem|Tmr)Create(Ext)?)$`, `^OS_(Prio|Tick|Stat|MsgPool|Dbg_)\w*Init$`),
	},
	{
		library: library{key: "NuttX", what: "NuttX"},
		names:   anyOf(`^(nx_start|nxsched_\w+)$`),
		marker:  anyOf(`/sched/init/nx_start\.c$`),
		folders: strings.Fields("arch binfmt crypto drivers fs include libs mm net sched"),
	},
	{
		library: library{key: "RIOT", what: "RIOT"},
		names:   anyOf(`^sched_(run|task_exit)$`),
		marker:  anyOf(`/core/sched\.c$`),
		folders: strings.Fields("boards core cpu drivers pkg sys"),
	},
	{
		library: library{key: "ChibiOS", what: "ChibiOS"},
		paths:   anyOf(`/os/(rt|nil|oslib)/(src|include)/ch\w*\.[ch]$`),
		names:   anyOf(`^chSys(Init|Halt)$`),
		marker:  anyOf(`/os/(rt/src/chsys|nil/src/ch)\.c$`),
		folders: []string{"os"},
	},
	{
		library: library{key: "RT-Thread", what: "RT-Thread"},
		paths:   anyOf(`(?i)/rt-?thread[^/]*/(src|libcpu|components|include)/(.*/)?(rt\w+\.h|context_\w+\.S|cpuport\.c)$`),
		names:   anyOf(`^rt_(thread_startup|system_scheduler_start)$`),
		marker:  anyOf(`/src/thread\.c$`),
		folders: strings.Fields("src libcpu components include"),
	},
	{
		library: library{key: "Mbed", what: "Mbed OS"},
		paths:   anyOf(`/mbed-os/(cmsis|connectivity|drivers|events|features|hal|platform|rtos|storage|targets)/`),
	},
	{
		library: library{key: "Arduino", what: "the Arduino core"},
		paths:   anyOf(`/cores/(arduino|teensy\d?|rp2040|nRF5)/`),
	},
	{
		library: library{key: "RTT", what: "SEGGER RTT"},
		paths:   anyOf(`/SEGGER_(RTT|SYSVIEW)\w*\.[chSso]$`),
		names:   anyOf(`^SEGGER_(RTT|SYSVIEW)_`),
	},
	{
		library: library{key: "STM32-HAL", what: "the STM32 HAL", hint: "stm32|hal"},
		paths:   anyOf(`/stm32[a-z0-9]+_(hal|ll)(_\w+)?\.[cho]$`, `/stm32\w+_(discovery|nucleo|eval)\w*\.[co]$`),
		except:  anyOf(`_hal_(msp|timebase|conf)`),
		names:   anyOf(`^HAL_(Init|InitTick|Delay|(Get|Inc)Tick|(RCC|GPIO|NVIC|SYSTICK|PWR|UART|DMA|FLASH|TIM|SPI|I2C|ADC)(Ex)?_(Init|DeInit|\w+Config|[GS]et\w+|\w+Pin|Transmit\w*|Receive\w*|Enable\w+))$`),
		style:   anyOf(`^(HAL|LL)_`),
	},
	{
		library: library{key: "StdPeriph", what: "the vendor's peripheral library"},
		paths: anyOf(`(?i)/\w*(StdPeriph_Driver|standard_peripheral|StdDriver|PeriphDrivers)/`, `/stm32(f10x|f[024]xx|f3[07]x|l1xx)_`+peripherals,
			`/(gd|at|apm|ch|py)32[a-z0-9]+(_\d+)?_`+peripherals),
		files: anyOf(`^misc\.`),
		names: anyOf(`^NVIC_(PriorityGroupConfig|Init)$`),
	},
	{
		library: library{key: "CMSIS", what: "the CMSIS libraries"},
		paths:   anyOf(`/CMSIS(_\d)?[/-](DSP|DSP_Lib|NN)/(Source|Include)/`, `/CMSIS/Device/`, `/arm_math\w*\.h$`),
	},
	{
		library: library{key: "nRF-SDK", what: "Nordic's SDK", hint: "nrf"},
		paths: anyOf(`/nrfx_\w+\.[cho]$`, `/nrfx/(hal|haly|drivers|mdk|soc|bsp)/`, `/(hal|mdk)/nrf\w+\.h$`,
			`(?i)/nrf5_?sdk[^/]*/(components|modules|integration|external)/`),
		except:  anyOf(`/nrfx_(glue|config|log)\.`),
		names:   anyOf(`^app_util_critical_region_enter$`),
		marker:  anyOf(`/components/libraries/util/app_util_platform\.c$`),
		folders: strings.Fields("components/libraries components/softdevice components/drivers_nrf components/boards modules/nrfx integration/nrfx"),
	},
	{
		library: library{key: "NXP-SDK", what: "NXP's SDK", hint: "mcux|nxp|lpc"},
		paths:   anyOf(`/fsl_\w+\.[cho]$`),
		files:   anyOf(`_\d+u?x+\w*\.`),
		names:   anyOf(`^Chip_[A-Z]\w+_\w+$`),
	},
	{
		library: library{key: "pico-sdk", what: "the Pico SDK", hint: "pico"},
		paths:   anyOf(`/src/(rp2040|rp2350|common)/(pico|hardware|boot)_\w+/`, `/src/rp2_common/`, `/tinyusb/(src|hw)/`),
	},
	{
		library: library{key: "TI-SDK", what: "TI's driver library", hint: "driverlib|tivaware|mspm0|simplelink"},
		paths:   anyOf(`/driverlib/`, `/ti/(devices|drivers|sysbios)/`, `/ti_(msp_dl|drivers)_config\.c$`),
		files:   anyOf(`^dl_\w+\.`),
		names:   anyOf(`^DL_[A-Z]\w+_[a-z]\w+$`),
	},
	{
		library: library{key: "Gecko-SDK", what: "Silicon Labs' SDK", hint: "gecko|simplicity|emlib"},
		paths:   anyOf(`/emlib/`, `/(gecko|simplicity)_sdk[^/]*/(platform|hardware|protocol|util)/`),
		files:   anyOf(`^em_[a-z0-9]+\.`),
		names:   anyOf(`^(CMU_Clock(Enable|SelectSet|FreqGet)|GPIO_PinModeSet|USART_InitAsync|EMU_EnterEM\d|CORE_Enter(Atomic|Critical))$`),
	},
	{
		library: library{key: "Microchip-SDK", what: "Microchip's drivers", hint: "asf|harmony"},
		paths:   anyOf(`(?i)/(xdk-)?asf[^/]*/(sam0?|common2?|thirdparty)/`, `/plib_\w+\.[cho]$`, `/hpl/\w+/hpl_\w+\.[ch]$`, `/hri/hri_\w+\.h$`),
		names:   anyOf(`^atomic_enter_critical$`),
		marker:  anyOf(`/hal/src/hal_atomic\.c$`),
		folders: strings.Fields("hal/src hal/include hal/utils hpl hri"),
	},
	{
		library: library{key: "FSP", what: "Renesas's FSP"},
		paths:   anyOf(`/ra/(fsp|arm|board)/`, `/ra_gen/`),
	},
	{
		library: library{key: "Infineon-SDK", what: "Infineon's drivers", hint: "mtb|xmc|pdl"},
		paths:   anyOf(`/(mtb-(pdl|hal|xmclib)-\w+|XMCLib)/`),
		files:   anyOf(`^(cy|cyhal|xmc\d?)_\w+\.`),
		names:   anyOf(`^(Cy_[A-Z]|cyhal_|XMC_[A-Z])\w+_\w+$`),
	},
	{
		library: library{key: "AmbiqSuite", what: "Ambiq's HAL", hint: "ambiq"},
		paths:   anyOf(`/am_(hal|util)_\w+\.[cho]$`),
	},
	{
		library: library{key: "libopencm3", what: "libopencm3"},
		paths:   anyOf(`/libopencm3/(lib|include)/`, `/include/libopencm3/`),
		names:   anyOf(`^blocking_handler$`),
		marker:  anyOf(`/lib/cm3/vector\.c$`),
		folders: strings.Fields("lib/cm3 lib/stm32 lib/usb lib/sam lib/efm32 lib/nrf lib/lm4f lib/lpc17xx lib/lpc43xx lib/gd32 lib/ethernet"),
	},
}
